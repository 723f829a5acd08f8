"""What `--model auto` chose, in plain words."""

from collections.abc import Mapping, Sequence
from typing import Any

from ibk.report.describe import chosen_text
from ibk.report.sections import Heading, Table

_DISTANCES = {"ranks": "ranks", "learned": "learned weights", "plain": "z-scores"}
_VOTES = {"inverse": "1/d", "inverse-square": "1/d²", "inverse-fourth": "1/d⁴"}


def view_phrases(facts: Sequence[Mapping[str, Any]]) -> list[str]:
    """One for each view, over the models whose facts are given."""
    phrases = []
    for folds in zip(*(each["views"] for each in facts), strict=True):
        view, ks = folds[0], [fold["k"] for fold in folds]
        k = chosen_text(list(map(str, ks)) if "all" in ks else ks)
        rows = "all rows" if k == "all" else f"the {k} nearest"
        if view["method"] == "vote":
            detail = f"by {chosen_text([_VOTES[fold['weighting']] for fold in folds])}"
        else:
            detail = f"ridge {chosen_text([fold['ridge'] for fold in folds])}"
        method = "vote of" if view["method"] == "vote" else f"{view['method']} to"
        phrases.append(f"{method} {rows} on {_DISTANCES[view['distance']]}, {detail}")
    return phrases


def view_sections(facts: Sequence[Mapping[str, Any]]) -> list[Table]:
    if "views" not in facts[0]:
        return []
    rows = [
        (view["share"], phrase) for view, phrase in zip(facts[0]["views"], view_phrases(facts), strict=True)
    ]
    return [
        Table(
            "Views averaged",
            [Heading("Share", "percent"), Heading("View")],
            rows,
            remark="chosen from the training rows alone",
        )
    ]
