"""Contingency tables, for the categorical tests and for `fit`.

- count: counts many tables in one pass
- cells: the form that they come in
- summaries: their G statistics
"""
