"""Files and data frames, read into typed and encoded columns.

- table: `Table`, which the rest of the library works from
- load: from a user's data to a `Table`, through readers/ and then typing/
- options, matching: what a user can say, and which column is which variable
- design, design_columns: how the rows were collected
- frequencies, correlation_matrix, subsets: counts; a matrix in place of rows; `keep`
- unused: the columns that no variable uses
- store: keeps a large table on disk
"""
