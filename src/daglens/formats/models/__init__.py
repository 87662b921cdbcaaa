"""Models as text.

- files: the public calls, which choose a format
- draft: what the readers of networks fill in
- bif, hugin, xdsl, xmlbif, model_json: a format each
- samples: simulated rows, streamed to a file
"""
