"""Testing a model: which rows to hold out, and the scores that its predictions earn.

folds, java_random  which rows train and which are tested: as WEKA draws them, or forward in time
predictions         fitting on some rows and predicting others
priors              what to predict without looking at the inputs, which relative errors are measured against
statistics, sums    sums over the tested rows, kept for each fold
scores, formulas    the one table of scores, each a formula on such sums
ranking             rows by their probability of each class, from which come `areas` as scores and `curves` to draw
thresholds          the threshold with the best score
baseline            each score of a model that ignores the inputs
summary             all the scores of one cross-validation
performance         the summary, the confusion matrix and, through `classes`, the figures of each class
units               the unit in which errors are reported
"""
