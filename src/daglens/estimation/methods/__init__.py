"""An estimator for each method. Each takes complete rows and an outcome, and gives scores.

- exposures: how an exposure is set: to levels, or along a scale
- arms: adjustment, for an exposure that has levels; one at a time or in sequence
- doses: adjustment, for an exposure that is a number
- front_door, formula, instrument: the other routes
- findings: what they all return
"""
