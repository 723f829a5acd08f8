"""The figures behind the plots. All of them come through `Model`, so they serve every kind of model."""
