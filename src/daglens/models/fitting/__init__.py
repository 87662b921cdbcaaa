"""A model from a diagram and a table.

- fit: the public call, and tables of counts
- sparse_tables: tables with combinations that have no rows
- regressions, shapes: variables that are numeric or have a numeric parent, and their curves
- roots: numbers without parents
- summary: how well it fits
"""
