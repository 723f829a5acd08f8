"""Giving columns their types and roles. Files and DataFrames follow the same rules."""
