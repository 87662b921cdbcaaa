"""Loops over probability tables.

- ordering, schedule, elimination: the three stages of an exact query
- draws: sampling a variable's state
"""
