"""Looking into a model or a table: why a prediction came out as it did, and why a score could mislead.

explanation  one prediction with its reasons
outliers     whether a query lies far from all training rows
mislabelled  rows whose neighbours disagree with their label
plots        what the plots show

cautions     words the findings of the following, and raises them as warnings
leaks        inputs that give the target away
numbering    inputs that only count or name the rows
duplicates   copies and near-copies of rows, and what they add to a score
time_order   rows that form a time series
sampling     the samples that those checks take
"""
