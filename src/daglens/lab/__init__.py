"""`daglens lab`: a local page for drawing, asking, simulating and checking.

- server, app, replies: starting, routing and failing
- drawing_api, asking_api, checking_api, simulator/: the requests of each view
- documents, snippets: a diagram as the page holds it, and the code behind a panel
- page/: the page itself
"""
