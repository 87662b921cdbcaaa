"""Reports as self-contained pages, data frames and files.

- export: what all reports share
- checking, estimation: a check's, and a whole study's; each has a template beside it
- methods: the paragraph that a paper can use
"""
