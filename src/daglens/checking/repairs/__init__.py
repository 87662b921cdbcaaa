"""The edits that would remove a check's violations.

- edits: what can be done to a diagram
- candidates, ranking: which edits are scored, and how. The data picks the pair
- drawing: what the user's drawing says about the direction
- indicators: the edits for tetrads
- search: makes them one after another
- result: what is returned
"""
