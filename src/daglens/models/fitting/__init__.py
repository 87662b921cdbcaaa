"""A model from a diagram and a table.

- fit: the public call, and tables of counts
- regressions: variables that are numeric or have a numeric parent
- summary: how well it fits
"""
