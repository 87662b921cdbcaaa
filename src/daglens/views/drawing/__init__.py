"""Pictures.

- diagram, effect_plot: a graph, and effect sizes, in the shapes of svg
- tikz: a graph for LaTeX
- layout/: where boxes and edges go
"""
