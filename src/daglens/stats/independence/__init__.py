"""Tests of independence.

- protocol, result: what every test offers, and what it returns
- choice: the tests by name, and the default
- categorical/, residual/, fisher_z: the tests themselves
- allowances: tests again for a grouping, an order or missing values that no one named
- statements, sets: from a diagram's statements to hypotheses and back
"""
