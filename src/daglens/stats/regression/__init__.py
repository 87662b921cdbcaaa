"""Regressions on a table's columns.

- glm: least squares and logistic regression
- variable, basis, projection: a flexible fit on the conditioning columns
- features: the residuals that it leaves

In the last four, an array holds one column of the table, or one feature, in each of its rows.
"""
