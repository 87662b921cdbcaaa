"""Tables whose rows stay on the workers of a Dask cluster. Only this folder imports Dask.

- parts: the partitions of a frame or of some files, and sums over them
- tasks: how one runs on a worker
- seen: what each worker sees of a column, from which its type is chosen
- loading: from the parts to a `Table`
- designs: clusters, strata and times, numbered alike in every part
"""
