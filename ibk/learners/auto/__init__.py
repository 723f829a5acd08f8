"""`--model auto`: Gaussian processes under learned distances, with nothing to tune. docs/auto.md has the method.

A prediction is a sum over training rows, of a coefficient times the row's similarity to the query.

learner      the `Learner` that the rest of ibk sees
fitting      the whole fit, from rows to arrays; and the warp of `--normalize learned`
ensemble     predicting and explaining from those arrays
plan         which members are fitted, and for how long
sample       the rows that are learned from, in an order of their own
encoding     inputs as ranks, z-scores and labels
targets      the target as the outputs of a process, and the way back
layers       learned curves and linear maps, with their gradients
distances    the warped and the rotated distance, built from the layers
points       rows as a distance places them, and how far apart they are
kernel       covariances from distances
likelihoods  normal noise for numbers, and the probit for classes
learning     gradient descent on a kernel's leave-one-out loss
adam         its optimiser
screening    where the stretches of very many columns start
cells        a tree that cuts many rows into cells
solving      each row's coefficient, cell by cell
moderation   drawing a class's score towards 0 where the process is unsure
member       one fitted process
blending     weighing the members, and calibrating probabilities
warping      the warped distance in the form that kNN and plots use
storage      members as plain arrays
algebra      solving symmetric systems in single precision
loops        the compiled inner loops
"""
