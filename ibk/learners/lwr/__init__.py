"""Locally weighted regression (Cleveland 1979; Atkeson, Moore and Schaal 1997).

Around each query, minimise Σ K(d) · (y − ŷ)² + ridge · Σ coefficient² over its neighbours. The fitted value
at the query is linear in their targets, Σ vote · y, so one solve for the votes serves a numeric target and
the indicators of any number of classes alike. Votes add up to 1, and some may be negative.

    design_matrix   inputs as standardised numbers and indicators
    neighbourhood   a stack of weighted, centred least-squares problems
    solvers         their solution, direct or by gradient descent
    fit             from a batch of neighbours to votes and estimates
    tuning          the candidates for k, the bandwidth and the ridge
    learner         the model
    explanation     one fit laid open, for `explain`
"""
