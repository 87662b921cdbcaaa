"""How `identify` finds a formula, or shows that there is none.

- simplest: tries the routes in turn
- sequence: the g-formula, for treatments in sequence
- districts: the complete algorithm
- hedge: what hides an effect, and what would reveal it
- selection: what can be had from selected rows
"""
