"""Whether a table contradicts a diagram.

- check: the main job, and its `Report`
- statements: which independences are tested
- power: what the check could have found
- repairs/: what to change
"""
