"""Models that predict from a distance and the training rows."""
