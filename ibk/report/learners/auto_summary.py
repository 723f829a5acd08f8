"""What `--model auto` chose, in plain words."""

from collections.abc import Mapping, Sequence
from typing import Any

from ibk.report.describe import chosen_text
from ibk.report.learners.summary import ModelSummary
from ibk.report.sections import Heading, TableSection

_DISTANCES = {"ranks": "ranks", "learned": "learned weights", "plain": "z-scores"}
_VOTES = {"inverse": "1/d", "inverse-square": "1/d²", "inverse-fourth": "1/d⁴"}


def view_phrases(fitted_params: Sequence[Mapping[str, Any]]) -> list[str]:
    """A description of each view, which covers what all these fitted models chose for it."""
    phrases = []
    for folds in zip(*(each["views"] for each in fitted_params), strict=True):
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


class BlendSummary(ModelSummary):
    """Adds a table of the views and their shares to a report."""

    def choice_sections(self, fitted_params: Sequence[Mapping[str, Any]]) -> list[TableSection]:
        shares = [view["share"] for view in fitted_params[0]["views"]]
        rows = list(zip(shares, view_phrases(fitted_params), strict=True))
        headings = [Heading("Share", "percent"), Heading("View")]
        return [TableSection("Views averaged", headings, rows, remark="chosen from the training rows alone")]
