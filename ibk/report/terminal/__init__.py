"""Drawing for a terminal, with rich. Nothing in users' text is ever read as markup."""
