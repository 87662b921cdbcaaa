"""The model language: one assignment a line, such as `X <- Bernoulli(1/4 + A/2)`."""
