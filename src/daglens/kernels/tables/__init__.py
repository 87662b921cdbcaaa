"""Loops over rows and cells.

- counting: rows into contingency tables
- contingency: G and chi-square, with their null moments
- shuffles: random tables with given margins
"""
