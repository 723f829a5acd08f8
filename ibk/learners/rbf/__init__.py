"""Radial basis function networks (Moody and Darken 1989): f(x) = w₀ + Σ w_u · exp(−d²(x_u, x) / 2σ_u²).

Stage one places the units and stage two fits their weights. d is the same distance that kNN uses.

    units       centres and widths, and how strongly they fire
    placement   stage one: on rows, by k-means or by EM
    means       the middle of a cluster of mixed rows
    output      stage two: a ridge fit, and its leave-one-out error in closed form
    tuning      the placement, count, width factor and ridge with the best leave-one-out score
    limits      holding queries to the range of the training rows
    learner     the model
"""
