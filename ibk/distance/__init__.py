"""The distance between rows, defined once: d = (Σ weight · difference^p)^(1/p).

scale     what a difference of 1 means in each column, learned from the training rows
profiles  how far apart labels are under the value difference metric
metric    the fitted distance, and queries placed on its scale
exact     differences and distances for given pairs, in float64
"""
