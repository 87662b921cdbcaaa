"""Allowing for how the rows were collected.

- variance: of a sum of scores, under clusters, strata, weights and time
- groupings: finds a grouping or an order of the rows that no one named
- missingness: weights for the complete rows
"""
