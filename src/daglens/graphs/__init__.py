"""Causal diagrams, and what follows from them alone.

- graph: `Graph`, with its plain methods
- packed: its arrays, which no other package sees
- explicit: each `<->` drawn as a latent parent
- factorization: the joint distribution as a product
- knowledge: tiers, and required and forbidden arrows
- separation/, equivalence/: the two kinds of question about independence
"""
