"""Classes of diagrams, drawn as one graph with a mark at each end of an edge.

- ends: tails, arrowheads and circles, and the symbols that they make
- graph_class: `GraphClass`, a PDAG, a MAG or a PAG
- meek, zhang: the rules that settle further ends
- members: one DAG of a class, and what makes a class valid
- projection: a diagram's MAG and PAG
- paths: a member's paths, as the whole class has them
- amenability: whether a class settles how its causal paths start
"""
