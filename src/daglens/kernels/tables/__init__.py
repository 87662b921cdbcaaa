"""Loops over rows and cells.

- strings: labels into codes
- counting: rows into contingency tables
- contingency: G and chi-square, with their null moments
- pooled: tests that add up over strata
- by_arrays: the last two, in the form that the interpreter runs
- shuffles: random tables with given margins
"""
