"""Formulas in the probabilities of observed variables.

- expressions: their parts
- algebra: sums and ratios, kept short by a diagram's independences
- printing: as text and as LaTeX
- estimand, explanation: a formula for an effect, and the reason that it holds
"""
