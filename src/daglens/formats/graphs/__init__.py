"""Graphs as text.

- files: the public calls, which choose a format
- draft, grammar: what the readers fill in, and run on
- attributes: which of them are marks or directions
- split_names: finds a name with spaces that lacks its quotes
- r_script, r_syntax: the graph in an R script, and the tokens of R
- the others: a format each
"""
