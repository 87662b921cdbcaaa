"""`daglens lab`: a local page for drawing, asking, simulating and checking."""
