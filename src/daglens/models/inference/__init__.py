"""Exact answers about a model.

- queries, answers, risks: the public questions; query_parser and steps serve the second
- conditions: evidence and interventions, checked
- unseen: how much of an answer a fitted model never saw
- solving: chooses a solver
- possibility: whether evidence that the solver can skip can occur at all
- elimination, network, planning: for finite variables
- mixture, conditional_mean: for those that are linear in noise
"""
