"""Results as the types that JSON holds.

- convert: any result, by its fields
- the others: the types, from the package of that name, that have more to show
"""
