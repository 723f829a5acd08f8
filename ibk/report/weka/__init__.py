"""The text that WEKA 3.9.7 prints for IBk, to the letter."""
