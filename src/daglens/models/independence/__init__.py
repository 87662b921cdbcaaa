"""Independence in a model, decided exactly.

- decide, result: the question and its proof
- finite, linear: the arithmetic for each kind of model
- faithfulness, unfaithful_causes: where a model and its graph differ, and why
- witness: a model in which an open path shows
"""
