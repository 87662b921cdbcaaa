"""Statistics on a `Table`. Nothing here knows a graph.

- hypotheses: what is to be tested
- counting/, regression/: the two ways to summarise rows
- design/: clusters, weights, time and missing values
- independence/, tetrads/: the tests
- covariance, effect_size, multiplicity: formulas that several share
"""
