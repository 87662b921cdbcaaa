"""The edits that would remove a check's violations.

- edits: what can be done to a diagram
- candidates, ranking: which edits are scored, and how
- search: makes them one after another
- result: what is returned
"""
