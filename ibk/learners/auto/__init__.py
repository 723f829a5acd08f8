"""`--model auto`: the average of a few views of the data, with nothing to tune.

A view is a distance and a way to predict under it. Each gives every training row a vote, and the votes sum
to 1, so the average is again a vote of training rows. Averaging views beats choosing among them.
"""
