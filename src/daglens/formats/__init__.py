"""Graphs, models and tables as text and files.

- graphs/, models/: a file for each format
- graph_or_model: tells which of the two a text holds
- networks: knows the file of a network, and gives its graph
- notices: warnings on reading and writing
- xml_tree: XML, for the formats that are made of it
- tables: writes CSV and Parquet
"""
