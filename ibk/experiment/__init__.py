"""Data sets × settings on shared folds.

plan, grid      what to compare
bench           a data set, and the fits that testing a setting on it takes
task, scoring   some of those fits, for all the settings that share a search; a pure function of its bench
local, cluster  two ways to run tasks, through `worker`, with the same results
measure         cuts the work into tasks, and puts their pieces together
outcome, store  how a setting did, and the file that keeps that
run, result     a whole experiment, and its comparisons by the `statistics`
curves          the same measurements, against k or the number of training rows
"""
