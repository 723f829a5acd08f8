"""Cutting numbers into bins, which both reading a target and fitting a model need."""
