"""From a path and options to a case base."""

from collections.abc import Iterable

from ibk.cases.base import CaseBase
from ibk.cases.case import written
from ibk.cases.files.finding import located
from ibk.cases.files.read import SUFFIX, read_cases
from ibk.cases.knowledge import Knowledge, beside, read_knowledge
from ibk.cases.units import amount
from ibk.core.columns import find_columns, name_key
from ibk.errors import caution, error_at, quoted, suggestion
from ibk.options import DataOptions
from ibk.options.cases import RetrievalOptions


def source_files(path: str, retrieval: RetrievalOptions) -> tuple[str, str | None]:
    """The path of the cases, and that of their similarity file if there is one."""
    cases = located(path, SUFFIX)
    return cases, retrieval.similarity or beside(cases)


def open_base(path: str, retrieval: RetrievalOptions, reading: DataOptions) -> CaseBase:
    """The case base at the path, with its similarity file and the options applied."""
    _, known = source_files(path, retrieval)
    knowledge = read_knowledge(known) if known else Knowledge()
    declared = knowledge.named_facts()
    base = CaseBase(read_cases(path, reading), knowledge)
    for key in declared:
        if not base.within(key):
            caution(f"{known}: no case has {quoted(key)}; {suggestion(key, base.names)}")
    _apply_options(base, retrieval, reading)
    return base


def _apply_options(base: CaseBase, retrieval: RetrievalOptions, reading: DataOptions) -> None:
    """Writes the options into the base's knowledge, over what the similarity file says."""
    knowledge = base.knowledge

    def keys(words: Iterable[str], flag: str) -> list[str]:
        return [name_key(base.names[index]) for index in find_columns(words, base.names, flag)]

    for names, weight in retrieval.weights:
        knowledge.weights |= dict.fromkeys(keys([names], "--weights"), weight)
    knowledge.weights |= dict.fromkeys(keys(reading.ignore, "--ignore"), 0.0)
    if used := {fact.key for key in keys(reading.use, "--use") for fact in base.within(key)}:
        knowledge.weights |= dict.fromkeys(base.facts.keys() - used, 0.0)
    knowledge.kinds |= dict.fromkeys(keys(reading.nominal, "--nominal"), "symbol")
    for name, levels in reading.ordinal:
        knowledge.orders[base.find(name, "--ordinal").key] = list(map(name_key, levels))
    if reading.id is not None:
        base.id = base.find(reading.id, "--id")
    if reading.target is not None:
        target = base.find(reading.target, "--class").key
        knowledge.solution = [target, *(key for key in knowledge.solution if key != target)]
    for fact in base.solution[:1] if reading.task else ():
        knowledge.kinds[fact.key] = "symbol" if reading.task == "classify" else "number"
        if reading.task == "regress" and not any(
            amount(written(each), knowledge.units) for each in fact.values
        ):
            raise error_at(base.name, f"--task regress needs numbers, and {quoted(fact.name)} has none")
