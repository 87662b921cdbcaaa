"""From a table to the class of diagrams that fit it, by the PC-stable algorithm.

- search: the public call, which runs skeleton, colliders and orientation in turn
- testers: who answers its questions
- result, reasons, comparison: what it found, why, and beside a user's diagram
"""
