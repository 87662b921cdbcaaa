"""Results as text.

- describe: finds the view of a result
- words: phrases and layout that all share
- the others: the views of the package of that name; repairs, qualifications, selection,
  model_independence, formulas and bounds are parts
"""
