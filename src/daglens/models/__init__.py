"""Bayesian networks and structural models.

- model: `Model`, a graph with a mechanism for each variable
- mechanism, regression (with noise), histogram, language/: the kinds of mechanism
- selection: the rows that an answer speaks of
- tabulation: turns a finite mechanism into a table
- values, linear_forms: exact numbers, and sums of noise terms
- inference/, sampling/, fitting/, independence/: what is done with a model
"""
