"""From a query's neighbours to a prediction, in three steps.

weightings   what each neighbour's vote is worth at its distance: the table behind `--weighting`
aggregation  adding the votes up, to an `Estimate` of the number or of each class's probability
decision     choosing a class from any learner's `Estimate`, and settling ties
"""
