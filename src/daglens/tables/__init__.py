"""Files and data frames, read into typed and encoded columns.

- table: `Table`, which the rest of the library works from
- load: from a user's data to a `Table`, through readers/ and then typing/
- options, matching, wanted: what a user can say, which column is which variable, and which to read
- design, design_columns: how the rows were collected
- frequencies, correlation_matrix, subsets: counts; a matrix in place of rows; `keep`
- unused: the columns that no variable uses
- store, cluster/: keep a large table on disk, or on Dask's workers
- sampling, distinct, joint_columns: a bounded sample; the distinct rows; several columns as one
"""
