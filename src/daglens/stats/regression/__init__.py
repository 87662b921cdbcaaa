"""Regressions on a table's columns.

- glm: least squares and logistic regression
- variable, basis, projection: a flexible fit on the conditioning columns
- features: the residuals that it leaves
- best_fit: a second fit, with what missed_groups (by anova) and missed_shapes show to be needed
- coding, portable_basis, sampled_fits, pilot: fits on a sample that carry over to any other rows

Except in glm, an array holds one column of the table, or one feature, in each of its rows.
"""
