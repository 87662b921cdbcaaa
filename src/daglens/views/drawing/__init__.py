"""Pictures.

- diagram, plots: a graph, and a report's plots, in the shapes of svg
- tikz: a graph for LaTeX
- layout/: where boxes and edges go
"""
