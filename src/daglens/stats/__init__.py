"""Statistics on a `Table`. Nothing here knows a graph.

- hypotheses: what is to be tested
- counting/, regression/: the two ways to summarise rows
- learning/: the mean of a column given others, for estimates
- scores/: how well parents account for a variable, for discovery
- design/: clusters, weights, time and missing values
- independence/, tetrads/: the tests
- covariance, effect_size, multiplicity, whitening: formulas that several share
"""
