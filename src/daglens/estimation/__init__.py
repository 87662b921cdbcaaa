"""From a formula for an effect, and data, to a number.

- categories/: formulas and bounds, worked out on categories
"""
