"""Bayesian networks and structural models: queries, fitting, sampling and independence."""
