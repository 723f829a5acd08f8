"""Data sets × settings on shared folds.

`plan` and `grid` say what to compare. `run` cuts that into a `Task` for each data set, repeat and set of
settings that share a search. A task is a pure function of its data, so it can run here or on `workers`, and
what it returns can wait in the `store`. `result` pools the folds and applies the `statistics`.
"""
