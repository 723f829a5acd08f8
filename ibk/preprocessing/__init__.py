"""Cutting numbers into bins and text into words, which both reading a file and fitting a model need."""
