"""Classes of diagrams that no test of independence tells apart.

- markov: a DAG's class, and whether two DAGs share one
- selected_rows: what is left of a DAG among its selected rows
- chordal: counting and listing its members
- observed: whether two diagrams imply the same about their observed variables
- extension: completing a partly directed graph to a DAG
"""
