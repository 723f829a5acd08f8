"""What the data options ask of each column."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ibk.core.columns import find_column, find_columns, list_name, name_key
from ibk.errors import UsageError, error_at, listed, note, quoted
from ibk.formats.arguments import column_ranges, delimiter_word
from ibk.formats.sheet import Sheet
from ibk.options import DataOptions

TARGET_NAMES = ("class", "target", "label")


class ColumnChoices(NamedTuple):
    """The data options, with each column that they name turned into its index."""

    target: int
    inputs: list[int]
    id: int | None
    group: int | None
    nominal: set[int]
    ordinal: dict[int, tuple[str, ...]]
    discretize: set[int]
    numeric: set[int]
    text: set[int]
    place: list[int]  # latitude and longitude, or nothing


def named_like_targets(names: list[str]) -> list[int]:
    """The indices of the columns with a name such as class."""
    return [index for index, name in enumerate(names) if name_key(name) in TARGET_NAMES]


def default_target(names: list[str], free: Sequence[int]) -> int:
    """The index of the only `free` column with a name such as class, or else of the last; −1 if none is free."""
    named = [index for index in named_like_targets(names) if index in set(free)]
    return named[0] if len(named) == 1 else free[-1] if free else -1


def resolve_choices(
    sheet: Sheet,
    names: list[str],
    options: DataOptions,
    group: str | None,
    has_target: bool | None,
) -> ColumnChoices:
    """Finds the columns that the options name, and refuses options that contradict each other.

    If `has_target` is None, there is a target only if the options, the file or a column's name say so.
    """
    ignored = set(find_columns(options.ignore, names, "--ignore"))
    used = find_columns(options.use, names, "--use")
    id_column = None if options.id is None else find_column(options.id, names, "--id")
    group_column = None if group is None else find_column(group, names, "--group")
    free = [
        index
        for index in range(len(names))
        if index not in ignored and index not in (id_column, group_column)
    ]
    unused = {index for index in free if names[index] in sheet.unused}
    text, place = set(find_columns(options.text, names, "--text")), _place_columns(options.place, names)
    if has_target is None:
        declared = [index for index, name in enumerate(names) if name == sheet.target]
        shown = declared or named_like_targets(names)
        is_shown = len(shown) == 1 and shown[0] in free and shown[0] not in used
        has_target = is_shown or options.target is not None or options.task is not None
    if not has_target:
        target = -1
    elif options.target is not None:
        target = find_column(options.target, names, "--class")
        if target not in free:
            raise UsageError(f"--class: {quoted(names[target])} is also given to --ignore, --id or --group")
    else:
        declared = [index for index in free if names[index] == sheet.target]
        plain = [index for index in free if index not in unused and not list_name(names[index])]
        plain = [index for index in plain if index not in text and index not in place]
        target = default_target(names, declared or plain or free)
        if free and target != len(names) - 1 and not declared:
            other = "last" if free[-1] == len(names) - 1 else "COL"
            note(f"the target is column {quoted(names[target])} (--class {other} overrides)")
    if id_column in used:
        raise UsageError(f"--id: {quoted(names[id_column])} is also given to --use")
    inputs = [index for index in used or sorted(set(free) - unused) if index != target]
    if not used and (left_out := sorted(unused - {target})):
        marked = listed(names[index] for index in left_out)
        remedy = use_option(sorted(inputs + left_out), options)
        note(f"{sheet.name} marks {marked} as no input ({remedy} overrides)")
    if not inputs and len(names) > 1:
        raise UsageError("the options leave no column to use as an input")
    if not inputs:
        raise error_at(
            sheet.name, f"there is only one column, and a target needs inputs; {_one_column_remedy(sheet)}"
        )
    choices = ColumnChoices(
        target,
        inputs,
        id_column,
        group_column,
        set(find_columns(options.nominal, names, "--nominal")),
        {find_column(name, names, "--ordinal"): levels for name, levels in options.ordinal},
        set(find_columns(options.discretize, names, "--discretize")),
        set(find_columns(options.numeric, names, "--numeric")),
        text,
        place,
    )
    _check_contradictions(choices, names, options.task)
    return choices


def _check_contradictions(choices: ColumnChoices, names: list[str], task: str | None) -> None:
    """Refuses options that ask for two types of one column, or make text or a place of what is no input."""
    retyped = Counter([*choices.nominal, *choices.ordinal, *choices.discretize])
    for flag, compound, others in (
        ("--text", choices.text, {*retyped, *choices.place, *choices.numeric}),
        ("--place", set(choices.place), set(retyped)),
    ):
        if idle := sorted(compound.difference(choices.inputs)) if compound else ():
            raise UsageError(f"{flag}: {quoted(names[idle[0]])} is not an input")
        if both := sorted(compound & others):
            raise UsageError(
                f"{flag} contradicts another option that says how to read {quoted(names[both[0]])}"
            )
    if twice := [names[index] for index, count in retyped.items() if count > 1]:
        raise UsageError(
            f"{quoted(twice[0])} is given to more than one of --nominal, --ordinal and --discretize"
        )
    if both := sorted(choices.numeric & {*choices.nominal, *choices.ordinal}):
        raise UsageError(f"--numeric contradicts turning {quoted(names[both[0]])} into labels")
    if task == "classify" and choices.target in choices.numeric:
        raise UsageError("--task classify contradicts giving the target to --numeric")
    if task == "regress" and choices.target in retyped:
        raise UsageError("--task regress contradicts turning the target into labels")


def _place_columns(lists: Sequence[str], names: list[str]) -> list[int]:
    """The indices of the latitude and the longitude, in the order in which `--place` names them."""
    pieces = lists[0].split(",") if len(lists) == 1 else lists
    if len(pieces) == 1:  # a range, or a list of two numbers
        place = find_columns(pieces, names, "--place")
    else:
        place = [find_column(piece.strip(), names, "--place") for piece in pieces]
    if place and not len(place) == len(set(place)) == 2:
        raise UsageError(
            "--place takes two columns, the latitude and then the longitude, as in --place lat,lon"
        )
    return place


def use_option(inputs: Sequence[int], options: DataOptions) -> str:
    """The option that makes inputs of exactly these columns, ready to paste."""
    return f"--use {column_ranges(inputs)}" + " in place of --ignore" * bool(options.ignore)


def _one_column_remedy(sheet: Sheet) -> str:
    """The remedy for a file of one column: a delimiter that its first cells all hold equally often, if there is one."""
    cells = sheet.columns[0].texts.cells[:20] if sheet.delimiter and sheet.columns else ()
    for mark in ",;\t|:~^#!&*=/ ":
        if (
            len(counts := {cell.count(mark) for cell in cells}) == 1
            and 0 not in counts
            and mark != sheet.delimiter
        ):
            return f"give --delimiter {delimiter_word(mark)} if that separates its cells"
    return "add the other columns"
