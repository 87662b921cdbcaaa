"""Formulas in the probabilities of observed variables.

- expressions: their parts
- algebra: sums and ratios, kept short by a diagram's independences
- printing: as text and as LaTeX
- estimand: a formula for an effect, with the reason that it holds
"""
