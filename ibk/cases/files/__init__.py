"""Case files: S-expressions, JSON Lines and tables."""
