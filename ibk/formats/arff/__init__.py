"""ARFF, as WEKA 3.9.7 reads it."""
