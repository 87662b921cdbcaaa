"""Statistics on a `Table`. Nothing here knows a graph.

- hypotheses: what is to be tested
- counting/, regression/: the two ways to summarise rows
- learning/: the mean of a column given others, for estimates
- design/: clusters, weights, time and missing values
- independence/, tetrads/: the tests
- covariance, effect_size, multiplicity: formulas that several share
"""
