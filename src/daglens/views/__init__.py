"""Results for people and programs. A view is chosen by the type of its result.

- text/, plain/: for a terminal, and for JSON; topics loads them
- drawing/: pictures
- report/: a check as a page or a file
- notebook: results in Jupyter
"""
