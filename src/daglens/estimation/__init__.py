"""From a diagram and a table to an effect, with its interval.

- estimate: the public call
- plan: the method that the diagram gives
- study: one question about one table, and the rows that it needs
- analysis: a plan carried out on them
- sample: the rows, in an order that has no meaning, with their design
- missing: rows that lack a value
- scores: an estimate with each row's part in its error, and its interval
- guides, whole_table: on a cluster, from a sample's estimate to that of all the rows
- summary, result: from scores to what the user gets
- methods/: an estimator for each method
- diagnostics/: overlap, balance, hidden confounding, and whether a wrong diagram would matter
- categories/: formulas and bounds, worked out on categories
"""
