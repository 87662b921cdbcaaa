"""Which independences a diagram implies, and why.

- d_separation: the yes-or-no question
- paths, walks, explain: the paths behind an answer
- separators, separator_search: the sets that separate
- back_door: the graph in which an adjustment set is a separator
- implications: every statement of a diagram
- tetrads: what latents imply about the covariances of their indicators
- openings: the colliders and new edges that would open a path
"""
