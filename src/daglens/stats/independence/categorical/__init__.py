"""Tests on categorical columns.

- combined: the default, which shares its level between calibrated_g and a pooled test
- textbook: G and chi-square as published
- contingency, shuffles: what those share, and the exact tail of G
"""
