"""The report of `explain`: one prediction as a worked example."""
