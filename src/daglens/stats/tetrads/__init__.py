"""Tests of vanishing tetrads.

- testing: the test, and its second look at a would-be violation
- correlations: of items, and of the normal responses behind them, with their variance
"""
