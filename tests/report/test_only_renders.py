"""A report may be handed a model to describe. An import contract cannot see what it does with one, so this does."""

import ast
from pathlib import Path

import ibk.report


def predicting_methods(source):
    names = {node.attr for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute)}
    return {name for name in names if name.partition("_")[0] in ("predict", "estimate", "explain")}


def test_no_report_asks_a_model_to_predict():
    assert predicting_methods("model.predict_each(rows).predictions") == {"predict_each"}
    files = list(Path(ibk.report.__file__).parent.rglob("*.py"))
    assert files
    assert [file.name for file in files if predicting_methods(file.read_text("utf-8"))] == []
