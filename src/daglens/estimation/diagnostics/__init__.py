"""How far an estimate can be trusted.

- overlap: whether like rows had each exposure, and how alike the groups are made
- few_rows: tables and arms that are too small for the usual arithmetic
- sensitivity: how strong a hidden cause would have to be
- robustness: whether the diagram's faults would change the estimate
"""
