"""The model language: one assignment a line, such as `X <- Bernoulli(1/4 + A/2)`.

- parser, syntax, reading: from text to trees, and on to a `Model`
- operators, families: the functions and the distributions
- assignment: the mechanism, evaluated by exact or, for many rows, by vectors
- precision: the digits that a float loses near 1
- bounds: the values that an expression can take
"""
