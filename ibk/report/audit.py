"""The report of `audit`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ibk.errors import counted
from ibk.formats.cells import cell_values
from ibk.formats.columns.cautions import ignore_option
from ibk.report.describe import data_fields, data_phrases, distance_fields, distance_phrases
from ibk.report.rows import figure_column, row_columns, row_records, value_column, value_text
from ibk.report.sections import Heading, Line, Section, Span, TableSection
from ibk.report.suspects import suspect_records, suspect_section

if TYPE_CHECKING:
    from ibk.inspection.audit import Audit

# The keys of each finding's records in JSON. In CSV, the third is its `score`.
FIELDS = {
    "leaks": ("column", "kind", "strength", "label", "reason"),
    "duplicates": ("row", "id", "distance", "copy_of", "same_target"),
    "outliers": ("row", "id", "factor", "columns"),
    "mislabelled": ("row", "id", "support", "actual", "suggested", "agreement"),
    "values": ("row", "id", "value", "target"),
}
_CSV_FIELDS = ("row", "id", "column", "reason", "copy_of", "same_target", "actual", "suggested")


class AuditReport:
    """A line that sums up the findings, and then the worst few of each."""

    def __init__(self, audit: "Audit", most: int) -> None:
        """A report for people lists at most so many of each finding."""
        self._audit, self._most, self._schema = audit, most, audit.data.schema

    def sections(self) -> list[Section]:
        audit = self._audit
        suspects = audit.suspects and audit.suspects.rows.size
        harmful = audit.values and int(np.count_nonzero(audit.values.values < -1e-14))
        counts = [
            (len(audit.leaks), "leak"),
            (audit.copies.rows.size, "duplicate"),
            (audit.outliers.rows.size, "outlier"),
            (suspects, "doubtful label"),
            (harmful, "harmful row"),
        ]
        summary = [Span(counted(n, noun), "bad" if n else "good") for n, noun in counts if n is not None]
        sections: list[Section] = [
            Line([*data_phrases(audit.data), *distance_phrases(audit.data, audit.options)], " · "),
            Line(summary, "   "),
        ]
        sections += [self._leak_table()] if audit.leaks else []
        sections += [self._copy_table()] if audit.copies.rows.size else []
        sections += [self._outlier_table()] if audit.outliers.rows.size else []
        sections += [suspect_section(audit.suspects, self._most)] if audit.suspects and suspects else []
        sections += [self._value_table(harmful)] if harmful else []
        hints = []
        if any(count and count > self._most for count, _ in counts):
            hints.append(
                f"The worst {self._most} of each are shown; --show N lists more, and --format csv all."
            )
        if not self._schema.has_target:
            hints.append(
                "With a target (--class COL), it also looks for leaks, wrong labels and harmful rows."
            )
        return sections + ([Line([Span(hint, "quiet") for hint in hints], " ")] if hints else [])

    def document(self) -> dict[str, Any]:
        audit, values = self._audit, self._audit.values
        return {
            "data": data_fields(audit.data),
            "options": distance_fields(audit.options),
            "outlier_k": audit.outliers.k,
            "validation": values and {"k": values.k, "rows": values.validated, "test": values.test},
            **{finding: self.findings(finding) for finding in FIELDS},
        }

    def records(self) -> Sequence[Mapping[str, Any]]:
        """All findings in one table. An outlier's `column` has those to blame, joined by |."""
        return [
            {"finding": finding, "score": record[fields[2]]}
            | {name: record.get(name) for name in _CSV_FIELDS}
            | ({"column": "|".join(record["columns"])} if "columns" in record else {})
            for finding, fields in FIELDS.items()
            for record in self.findings(finding)
        ]

    def findings(self, finding: str) -> list[dict[str, Any]]:
        """The records of one of the `FIELDS`, worst first."""
        audit, names = self._audit, [attribute.name for attribute in self._schema.inputs]
        if finding == "leaks":
            return [
                {**leak._asdict(), "column": names[leak.column], "reason": phrase}
                | ({} if leak.strength == leak.strength else {"strength": None})
                for leak, phrase in audit.leaks
            ]
        if finding == "duplicates":
            rows, originals, distances = audit.copies
            return row_records(
                rows, distance=distances, copy_of=originals.row_numbers, same_target=audit.copies.agreement
            )
        if finding == "outliers":
            blamed = [[names[column] for column in columns] for columns in audit.outliers.blamed]
            return row_records(audit.outliers.rows, factor=audit.outliers.factors, columns=blamed)
        if finding == "mislabelled":
            return suspect_records(audit.suspects) if audit.suspects else []
        if not (values := audit.values):
            return []
        targets = cell_values(self._schema.target, values.rows.target)
        return row_records(values.rows, value=values.values.tolist(), target=targets)

    def _leak_table(self) -> TableSection:
        leaks, inputs = self._audit.leaks, self._schema.inputs
        rows = [(inputs[leak.column].name, phrase) for leak, phrase in leaks[: self._most]]
        leaking = [inputs[leak.column] for leak, _ in leaks]
        remark = f"consider {ignore_option(leaking)}" if len(leaks) < len(inputs) else ""
        title = f"{counted(len(leaks), 'column')} may leak"
        return TableSection(title, [Heading("Column"), Heading("Reason")], rows, remark=remark)

    def _copy_table(self) -> TableSection:
        copies, shown, target = self._audit.copies, slice(self._most), self._schema.target
        rows, originals = copies.rows.take(shown), copies.originals.take(shown)
        columns = [
            *row_columns(rows),
            figure_column("Copy of", "value", originals.row_numbers),
            *row_columns(originals)[1:],
            figure_column("Distance", "number", copies.distances[shown]),
        ]
        remarks = [f"{np.count_nonzero(copies.distances == 0):,} exact"]
        if contradicting := copies.agreement.count(False):
            columns.append(value_column(target.name, target, rows.target))
            columns.append(value_column("Original's", target, originals.target))
            remarks.append(f"{contradicting:,} with another {target.name} than the original")
        return TableSection.of_columns(counted(copies.rows.size, "duplicate"), columns, ", ".join(remarks))

    def _outlier_table(self) -> TableSection:
        outliers, inputs = self._audit.outliers, self._schema.inputs
        rows = outliers.rows.take(slice(self._most))
        reasons = [
            ", ".join(
                f"{inputs[c].name} = {value_text(cell_values(inputs[c], values[[c]])[0])}" for c in blamed
            )
            for values, blamed in zip(rows.inputs, outliers.blamed, strict=False)
        ]
        columns = [
            *row_columns(rows),
            figure_column("Factor", "number", outliers.factors[: self._most]),
            (Heading("Stands out by"), reasons),
        ]
        remark = f"their {outliers.k} nearest rows lie so many times as densely"
        return TableSection.of_columns(counted(outliers.rows.size, "outlier"), columns, remark)

    def _value_table(self, harmful: int) -> TableSection:
        values, target = self._audit.values, self._schema.target
        assert values
        rows = values.rows.take(slice(min(harmful, self._most)))
        columns = [
            *row_columns(rows),
            value_column(target.name, target, rows.target),
            figure_column("Value", "number", values.values[: rows.size]),
        ]
        judges = counted(values.validated, "row") + (
            f" of {values.test}" if values.test else ", each left out"
        )
        remark = f"Shapley values below 0, at k = {values.k} on {judges}"
        return TableSection.of_columns(counted(harmful, "harmful row"), columns, remark)
