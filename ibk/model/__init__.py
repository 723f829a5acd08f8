"""The one place that orders the steps of fitting a model, and of testing one."""
