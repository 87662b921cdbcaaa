"""Plumbing that knows nothing causal.

- arrays, sums, threads: numpy's types, adding up results, and work on several cores
- display: the bridge from a result to its views
- files, forks: reading and writing safely, and living with a fork
- lifetime: whether the process is one command, or will be asked again
- lazy: lists that are worked out as they are read
- names, parsing, latex: arguments, grammars and escapes
"""
