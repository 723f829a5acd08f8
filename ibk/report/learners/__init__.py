"""What reports show of each kind of model. A learner's entry in `ibk.options.registry` names its classes here.

Every learner has an explanation: a `Report` of one prediction, built from an `Explanation` and the number of distances
to work out. One that has more to show than its settings also has a `summary.ModelSummary`.
"""
