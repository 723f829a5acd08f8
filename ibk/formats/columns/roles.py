"""What each column of a training file is for: input, target, ID, group or nothing."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ibk.core.columns import name_key
from ibk.core.dataset import GUESSED, Attribute
from ibk.errors import listed, note, quoted
from ibk.formats.columns.attributes import AttributeReader, are_whole
from ibk.formats.columns.choices import ColumnChoices, resolve_choices, use_option
from ibk.formats.columns.numbers import is_code
from ibk.formats.columns.parser import ColumnParser, ParsedColumn
from ibk.formats.sheet import Column, Sheet
from ibk.formats.table import TypedColumn, TypedTable
from ibk.options import DataOptions

if TYPE_CHECKING:
    from ibk.formats.sparse_columns import SparseColumn

_ID_WORDS = (
    r"(?:.*[ _.-])?(?:id|uid|uuid|key|idx|index|n[or]\.?|#)|id[ _.-].*|unnamed: ?\d+"
    r"|(?:row|record|case|serial|sample)[ _.-]?(?:n[or]\.?|num|number|names?|id)?"
)
_LEAST_ROWS_FOR_TEXT_ID = 20


def named_columns(sheet: Sheet) -> tuple[list[Column], set[str]]:
    """The sheet's columns, renamed in place to be distinct, and the new names of those that had none.

    A column with neither name nor value is left out.
    """
    columns = [column for column in sheet.columns if column.name or column.declared or not _is_blank(column)]
    seen, were_blank = set(), set()
    for position, column in enumerate(columns, 1):
        name = written = column.name or f"column{position}"
        if name in seen:
            name = f"{written} ({position})"
            note(f"{sheet.name}: two columns are named {quoted(written)}, so the later one is {quoted(name)}")
        if not column.name and sheet.has_header:
            were_blank.add(name)
        seen.add(name)
        column.name, column.position = name, position
    return columns, were_blank


def _is_blank(column: Column) -> bool:
    no_numbers = column.numbers is None or np.isnan(column.numbers).all()
    return bool(no_numbers) and not "".join(column.texts.cells).strip()


def typed_table(
    sheet: Sheet,
    options: DataOptions,
    group: str | None = None,
    file_order: bool = False,
    has_target: bool | None = True,
) -> TypedTable:
    """The sheet's columns with their types and roles.

    Only the columns in use are typed, so that a fault in an ignored one does no harm.
    """
    columns, were_blank = named_columns(sheet)
    choices = resolve_choices(sheet, [column.name for column in columns], options, group, has_target)
    reader = AttributeReader(
        sheet, options, choices, ColumnParser(sheet, options, options.missing, file_order)
    )
    fields = [TypedColumn(Attribute(column.name, "text"), None, "ignored") for column in columns]
    if choices.target >= 0:
        fields[choices.target] = TypedColumn(*reader.target(columns[choices.target]), "target")
    inputs = _InputReader(sheet, columns, options, choices, reader, guesses=not file_order)
    for index in choices.inputs:
        fields[index] = inputs.field(index)
    identifiers = [index for index in choices.inputs if inputs.is_id(index, fields[index], were_blank)]
    if len(left := sorted(set(choices.inputs).difference(identifiers))) <= 1:
        # One input must remain, and it needs fewer words to count as text.
        if (text := inputs.only_text(left or identifiers)) is not None:
            fields[text], left = inputs.text_field(text), [text]
        identifiers = [index for index in identifiers if index not in (left or identifiers[-1:])]
    id_column = next(iter(identifiers), None) if choices.id is None else choices.id
    if identifiers:
        subject = "column {} only identifies" if len(identifiers) == 1 else "columns {} only identify"
        note(
            f"{subject.format(listed(columns[i].name for i in identifiers))} rows: "
            f"kept out of the distance ({use_option(choices.inputs, options)} overrides)"
        )
    for index in identifiers + ([] if choices.id is None else [choices.id]):
        attribute, values = reader.parser.labels(columns[index], verbatim=True)
        fields[index] = TypedColumn(
            attribute._replace(kind="text"), values, "id" if index == id_column else "ignored"
        )
    groups = None
    if choices.group is not None:
        attribute, groups = reader.parser.labels(columns[choices.group])
        if fields[choices.group].role == "ignored":
            fields[choices.group] = TypedColumn(attribute, groups, "group")
    fields = [
        field._replace(attribute=field.attribute._replace(position=i)) for i, field in enumerate(fields, 1)
    ]
    table = TypedTable(
        sheet.name, fields, reader.weights, groups, options.missing, sheet.has_header, sheet.row_numbers
    )
    return table._replace(compounds=inputs.compounds(fields))


class _InputReader:
    """Types the inputs of a sheet, and finds those that are text, IDs, or parts of a compound input."""

    def __init__(
        self,
        sheet: Sheet,
        columns: Sequence[Column],
        options: DataOptions,
        choices: ColumnChoices,
        reader: AttributeReader,
        guesses: bool,
    ) -> None:
        """Without `guesses`, text, series and sparse inputs are made only where an option asks for them."""
        self._sheet, self._columns, self._options = sheet, columns, options
        self._choices, self._reader, self._guesses = choices, reader, guesses
        named = (
            choices.nominal,
            choices.numeric,
            choices.ordinal,
            choices.discretize,
            choices.place,
            choices.text,
        )
        self._open = set(choices.inputs).difference(*named)  # whose type no option gives
        self._sparse: dict[int, SparseColumn] = {}
        if sheet.is_sparse:
            from ibk.formats.columns.compounds import sparse_inputs

            if guesses and not options.missing:
                self._sparse = sparse_inputs(sheet, columns, sorted(self._open))
            sheet.require_cells(len(choices.inputs) - len(self._sparse))

    def field(self, index: int) -> TypedColumn:
        """The column at this index as an input. One that stays sparse has no values, unless it may be an ID."""
        column = self._columns[index]
        if index in self._choices.text or self._is_text(index, is_only_input=False):
            return self.text_field(index)
        if index in self._sparse and not _is_named_like_id(column.name):
            return TypedColumn(column.declared or Attribute(column.name), None, "input")
        attribute, values = self._reader.input(index, column)
        return TypedColumn(
            attribute._replace(kind="nominal") if attribute.kind == "text" else attribute, values, "input"
        )

    def text_field(self, index: int) -> TypedColumn:
        """The column at this index as free text, with a note if that is a guess."""
        column, is_guessed = self._columns[index], index not in self._choices.text
        attribute, values = self._reader.parser.text(column)
        if is_guessed:
            note(
                f"column {quoted(column.name)} is free text, compared by its words (--nominal {column.word} overrides)"
            )
        self._open.discard(index)
        return TypedColumn(attribute._replace(spelling=GUESSED * is_guessed), values, "input")

    def is_id(self, index: int, field: TypedColumn, were_blank: set[str]) -> bool:
        """Whether an input only identifies rows. ARFF's strings do, unless they are free text."""
        column = self._columns[index]
        if self._options.use or index not in self._open or field.values is None:
            return False
        is_string = column.declared is not None and column.declared.kind == "text"
        return is_string or identifies_rows(
            ParsedColumn(field.attribute, field.values), column.name in were_blank, column
        )

    def only_text(self, candidates: Sequence[int]) -> int | None:
        """The one of these inputs that is most like free text, if any would be that as the only input."""
        if not (texts := [index for index in candidates if self._is_text(index, is_only_input=True)]):
            return None
        from ibk.formats.columns.free_text import small_words

        return max(texts, key=lambda index: small_words(self._columns[index]))

    def _is_text(self, index: int, is_only_input: bool) -> bool:
        column = self._columns[index]
        holds_strings = column.declared.kind == "text" if column.declared else column.numbers is None
        if not (self._guesses and index in self._open and holds_strings and not column.fault):
            return False
        from ibk.formats.columns.free_text import is_free_text

        return is_free_text(column, is_only_input)

    def compounds(self, fields: Sequence[TypedColumn]) -> list[TypedColumn]:
        """The places, series and sparse vectors that the finished fields make up."""
        place = self._choices.place
        if not (self._sparse or place or (self._guesses and any(column.series for column in self._columns))):
            return []
        from ibk.formats.columns.compounds import training_compounds

        sparse = [column for index, column in self._sparse.items() if fields[index].role == "input"]
        return list(training_compounds(self._sheet, self._columns, fields, sparse, place))


def _is_named_like_id(name: str) -> bool:
    return bool(re.fullmatch(_ID_WORDS, name_key(name)) or re.search("[a-z]I[Dd]$", name))


def identifies_rows(typed: ParsedColumn, was_blank: bool = False, column: Column | None = None) -> bool:
    """Whether a column is an ID: its values never repeat, and are labels or named like an ID."""
    attribute, values = typed
    named = was_blank or _is_named_like_id(attribute.name)
    if attribute.kind == "numeric":
        if not named or not are_whole(values):
            return False
        # As floats, long IDs can round to one value.
        if column and column.was_text and (np.abs(values) >= 2**53).any():
            values = np.where(np.isnan(values), np.nan, column.texts.codes)
    elif attribute.kind != "nominal":
        return False
    else:
        evident = was_blank or (named and any(map(is_code, attribute.labels)))
        if len(attribute.labels) < (2 if evident else _LEAST_ROWS_FOR_TEXT_ID):
            return False
    present = np.sort(values[~np.isnan(values)])
    return 2 * len(present) > len(values) and bool((present[1:] != present[:-1]).all())
