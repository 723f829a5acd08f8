"""The types and small tools that every other part shares. Only NumPy is needed here."""
