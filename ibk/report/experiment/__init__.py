"""The report of `ibk experiment`."""
