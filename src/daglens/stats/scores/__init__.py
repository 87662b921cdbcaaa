"""How well a variable's parents account for it, less what their arrows cost.

- score: what every score offers, and the cost of an arrow
- by_correlations, features, curves, holes: for numbers and mixed columns
- by_counts, filling: for categories
- inflation: how far a design widens each pair's variance, and designs that no one named
- functions: columns that are computed from others
- whole_table: on a cluster, the correlations over all the rows

An array holds one function of the columns in each of its rows.
"""
