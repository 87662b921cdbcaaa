"""Classes of diagrams that no test of independence tells apart.

- markov: a DAG's class, and whether two DAGs share one
- selected_rows: what is left of a DAG among its selected rows
- chordal: counting and listing its members
- pdag: a class as a partly directed graph
- extension: completing one to a DAG
"""
