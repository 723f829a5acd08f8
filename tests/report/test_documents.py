"""Reports as HTML and as Markdown."""

from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

LABELS = ("<b>x</b>", '"><script>a</script>|*y*')
ALLOWED = {
    *(
        "html",
        "head",
        "meta",
        "title",
        "style",
        "body",
        "header",
        "footer",
        "section",
        "h1",
        "h2",
        "p",
        "div",
        "span",
    ),
    *("dl", "dt", "dd", "ul", "li", "table", "thead", "tbody", "tfoot", "tr", "th", "td", "strong"),
    *("figure", "figcaption", "svg", "path", "rect", "text"),
}
COMMANDS = [
    "crossval {} -k 5 --confidence 0.8",
    "classify {} --class <u>n",
    "explain {} --row 3 -k 5 --calibrate",
    "explain {} --row 3 --class <u>n --model lwr --confidence 0.8",
    "explain {} --row 3 --model auto",
    "experiment {} iris -k 1,3 --repeats 1",
]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def table(write):
    quoted = ['"' + label.replace('"', '""') + '"' for label in LABELS]
    rows = (f"{row % 7},{row * 37 % 11 + 0.5},{quoted[row % 7 > 3]}" for row in range(60))
    return write("\n".join(["x,<u>n,<i>y", *rows]).encode(), "a&amp;b.csv")


@pytest.mark.parametrize("command", COMMANDS)
def test_html_is_one_inert_file_with_plots(ibk, table, command):
    words = [word.format(table) for word in command.split()]
    result = ibk(*words, "--format", "html")
    page = Page(result.out)
    assert result.status == 0
    assert set(page.tags) <= ALLOWED
    assert "figure" in page.tags
    assert not {name for name in page.attributes if name in ("src", "href") or name.startswith("on")}
    assert not any(word in result.out for word in ("url(", "@import", "http:", "https:", "nan"))
    assert "a&amp;b" in page.text
    assert ("<u>n" if "--class" in command else "<i>y") in page.text


@pytest.mark.parametrize("command", COMMANDS)
def test_markdown_renders_to_the_same_text(ibk, table, command):
    words = [word.format(table) for word in command.split()]
    page = Page(MarkdownIt().enable("table").render(ibk(*words, "--format", "markdown").out))
    assert set(page.tags) <= ALLOWED
    assert "a&amp;b" in page.text


@pytest.mark.parametrize("kind", ["html", "markdown"])
def test_both_hold_the_labels_and_the_figures(ibk, table, kind):
    summary = ibk("crossval", table, "-k", 25, "--format", "json").json["summary"]
    text = ibk("crossval", table, "-k", 25, "--format", kind).out
    page = Page(text if kind == "html" else MarkdownIt().enable("table").render(text))
    assert all(
        each in page.text for each in (*LABELS, f"{summary['accuracy']:.2%}", f"{summary['brier']:.4g}")
    )


def test_html_carries_the_warnings(ibk):
    assert "fewer rows than the 10 folds" in ibk("crossval", "glass", "--format", "html").out


def test_train_and_info_describe_a_model_alike(ibk):
    trained = ibk("train", "iris", "--model", "nnge", "-o", "m.ibk", "--format", "json").json
    assert (trained["model"], trained["data"]["rows"], trained["options"]["model"]) == ("m.ibk", 150, "nnge")
    assert trained["learned"]["stored"] == pytest.approx(len(trained["rules"]) / 150)
    described = ibk("info", "m.ibk", "--format", "json").json
    assert {name: described[name] for name in trained} == trained
