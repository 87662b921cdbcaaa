"""Loops over probability tables.

- ordering, schedule, elimination: the three stages of an exact query
- pooling: the pooled fit that a sparse table leans on
- draws: sampling a variable's state
"""
