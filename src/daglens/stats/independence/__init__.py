"""Tests of independence.

- protocol, result: what every test offers, and what it returns
- choice: the tests by name, and the default
- calibrated_g, textbook: on categories, sharing contingency and shuffles
- residual, fisher_z: on numbers; the first with residual_products
- statements, sets: from a diagram's statements to hypotheses and back
"""
