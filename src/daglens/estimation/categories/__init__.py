"""Formulas and bounds, worked out on variables that have categories.

- grids: arrays with a named axis for each variable, and cells that have no value
- sources: a table or a model, as the joint distribution of any few variables
- evaluation: a formula's value
- bounds: what an effect lies between, where no formula gives it
"""
