"""Graphs as text.

- files: the public calls, which choose a format
- draft, grammar: what the readers fill in, and run on
- the others: a format each
"""
