"""Loops over a graph's arrays.

- search: reachability, and so d-separation and ancestry
- back_door: the adjustment criterion
- cuts: minimal and smallest separators
- distances: lower bounds for listing paths
- subsets: the conditioning sets that discovery tries
"""
