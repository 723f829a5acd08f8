"""Results for people and programs. Nothing here fits a model or predicts.

A `Report` turns a result into sections for people, a document for JSON and records for CSV. `sections` defines
those; `terminal`, `machine`, `markup` and `html` write them out.
"""
