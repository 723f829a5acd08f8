"""Instance-based learning: exact, fast nearest neighbours on real data."""

__version__ = "0.1.0"
