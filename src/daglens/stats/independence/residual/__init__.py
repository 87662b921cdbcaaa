"""Tests of whether two columns' residuals are correlated.

- residual_test: the default on numbers, sparse strata and designs, with its textbook variants
- shared_basis: fits the conditioning columns, once for all hypotheses that have them
- blocks: the sums of products of residuals, and their p-values
- conclusions: one finding from a hypothesis's blocks
- long_tables: the test from sums. planning says what to sum, set_sums sums it, summed makes blocks
  of the sums, and second_phase corrects those of suspects
"""
