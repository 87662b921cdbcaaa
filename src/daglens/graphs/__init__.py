"""Causal diagrams, and what follows from them alone.

- diagram: what a `Graph` and a class of them share
- graph: `Graph`, with its plain methods
- packed: its arrays, which no other package sees
- explicit: each `<->` drawn as a latent parent
- latent_projection: the arrows and districts among the observed variables
- factorization: the joint distribution as a product
- knowledge: tiers, and required and forbidden arrows
- classes/: PDAGs, MAGs and PAGs
- separation/, equivalence/: the two kinds of question about independence
"""
