"""The Python API: a thin layer over the code that the command line runs."""
