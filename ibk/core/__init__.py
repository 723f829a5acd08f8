"""The data types that every other part shares, and the few operations that belong to them."""
