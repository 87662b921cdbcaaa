"""Where the nodes and edges of a drawing go.

- arrange: the whole layout
- boxes: the size of each label
- layered, saved: places the boxes afresh, or as a user did
- curves: routes the edges
"""
