"""Simulation.

- simulator: runs a model forwards
- sampler, conditioning: tables of rows, with evidence built in
- likelihood_weighting: estimates in place of exact answers
- random_models: a model on a bare graph
"""
