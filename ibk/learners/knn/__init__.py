"""k nearest neighbours (Cover and Hart 1967; Aha, Kibler and Albert 1991).

learner      finds each query's neighbours, and has them vote
tuning       the candidates for `-k auto`, and for a kernel's bandwidth
explanation  one prediction laid open, for `explain`
"""
