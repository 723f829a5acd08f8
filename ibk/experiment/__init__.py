"""Data sets × settings on shared folds.

`plan` and `grid` say what to compare. `run` cuts that into a `Task` for each data set, repeat and set of
settings that share a search. A task is a pure function of its data, so `local` and `cluster` give the same
outcomes, and the `store` can keep them. `result` pools the folds and applies the `statistics`.
"""
