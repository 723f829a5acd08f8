"""Testing a model: which rows to hold out, and the figures that its predictions earn."""
