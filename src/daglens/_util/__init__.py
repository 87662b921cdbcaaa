"""Plumbing that knows nothing causal.

- arrays, threads: numpy's types, and work on several cores
- display: the bridge from a result to its views
- files, forks: reading and writing safely, and living with a fork
- lazy: lists that are worked out as they are read
- names, parsing, latex: arguments, grammars and escapes
"""
