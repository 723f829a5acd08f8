"""Looking into a model or a table: why a prediction came out as it did, what is wrong, and why a score could mislead.

queries      the row that is asked about, and what to compare it with
explanation  one prediction with its reasons
outliers     whether a query lies far from all training rows
imputation   a table's gaps filled, and the error on cells that were hidden
plots        what the plots show

audit           gathers the next four, and the leaks
copies          the rows that repeat an earlier one
outlier_factor  the rows that lie less densely than their neighbours
mislabelled     the rows whose neighbours disagree with their label
shapley         what each row is worth to kNN

cautions     raises the findings of the rest as warnings
leaks        inputs that give the target away
numbering    inputs that only count or name the rows
copy_effect  what copies and near-copies of rows add to a score
gap_rules    whether another rule for gaps would score better
time_order   rows that form a time series
sampling     the samples that those checks take, and kNN's score on one
"""
