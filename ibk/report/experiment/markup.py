"""Lines and tables as Markdown and as LaTeX. Nothing in their text is left to act as markup."""

import re
from collections.abc import Callable, Iterable, Iterator

from ibk.report.sections import Line, Section, Table, shown, visible

# An underscore inside a word is inert, and a colon, an at sign or "www." could start a link.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|@|(?<=www)\.")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # after \\ or a rule they would be its arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "·": r"$\cdot$",
        "▲": r"$\uparrow$",
        "▼": r"$\downarrow$",
        "…": r"\dots{}",
    }
)

Escape = Callable[[str], str]


def markdown(sections: Iterable[Section]) -> str:
    return _document(sections, lambda text: _MARKDOWN.sub(r"\\\g<0>", text), "**{}**", _markdown_table)


def latex(sections: Iterable[Section]) -> str:
    """A fragment for \\input."""

    def escape(text: str) -> str:
        return re.sub("-(?=-)", "-{}", text.translate(_LATEX))

    return "% Needs \\usepackage{booktabs}\n" + _document(sections, escape, r"\textbf{{{}}}", _latex_table)


def _document(
    sections: Iterable[Section],
    escape: Escape,
    bold: str,
    draw: Callable[[list[list[str]], list[bool]], Iterator[str]],
) -> str:
    def text(value: object, style: str = "text") -> str:
        return escape(" ".join(visible(shown(value, style)).split()))

    blocks = []
    for section in sections:
        if isinstance(section, Line):
            blocks.append((escape(section.separator.replace("   ", "; "))).join(map(text, section.parts)))
        elif isinstance(section, Table):
            if section.title:
                remark = f" ({text(section.remark)})" if section.remark else ""
                blocks.append(bold.format(text(section.title)) + remark)
            titles, styles = zip(*section.headings, strict=True)
            rows = [list(map(text, titles)), *(list(map(text, row, styles)) for row in section.rows)]
            blocks.append("\n".join(draw(rows, [style == "text" for style in styles])))
    return "\n\n".join(blocks) + "\n"


def _markdown_table(rows: list[list[str]], left: list[bool]) -> Iterator[str]:
    rule = ["---" if each else "--:" for each in left]
    return (f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:]))


def _latex_table(rows: list[list[str]], left: list[bool]) -> Iterator[str]:
    head, *body = (" & ".join(row) + r" \\" for row in rows)
    # Scores line up on the left, since only some of them end in a mark.
    scores = [r"$\pm$" in cell for cell in rows[1]]
    columns = "".join("l" if any(reasons) else "r" for reasons in zip(left, scores, strict=True))
    yield from (rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body)
    yield from (r"\bottomrule", r"\end{tabular}")
