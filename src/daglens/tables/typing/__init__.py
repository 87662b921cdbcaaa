"""From untyped columns to numbers and categories, alike for every format.

- chunks: one batch of a column, as codes into its distinct values
- packed_text: long runs of labels, encoded by a kernel
- builder: chooses a column's type, and encodes it
- spellings, labels: how numbers, dates and levels are written
- numeric_codes: identifiers, and codes for missing
- missing, value_labels: what means missing, and codes that have labels
- scales: the order of an ordinal column
- identifiers: columns that name clusters
"""
