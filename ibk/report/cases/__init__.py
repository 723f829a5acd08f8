"""The reports of `ibk cases`."""
