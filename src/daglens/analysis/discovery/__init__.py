"""From a table to the class of diagrams that fit it, by the PC-stable algorithm."""
