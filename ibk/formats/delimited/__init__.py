"""CSV and its relatives, as people and spreadsheets really save them."""
