"""The commands.

- data, discover: check, fit and discover
- effects: estimate and identify
- graphs: explain, separators, implications, adjust, equivalents and factorize
- models, independence: query, risks and sample; independent, witness and faithful
- files, lab: draw and convert; lab
"""
