"""What is wrong with a table, and why a score on it could mislead.

leaks       inputs that give the target away
numbering   inputs that only count or name the rows
duplicates  copies and near-copies of rows, and what they add to a score
time_order  rows that form a time series
cautions    words those findings and raises them as warnings; the other modules only return them
"""
