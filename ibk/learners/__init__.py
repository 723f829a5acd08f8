"""The kinds of model, each whole in its folder. `ibk.options.registry` lists them.

learner  what every learner provides, and what it is built from
tuning   the one leave-one-out tuner
copies   which rows are copies of each other
"""
