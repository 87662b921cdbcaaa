"""Graphs, models and tables as text and files.

- graphs/, models/: a file for each format
- graph_or_model: tells which of the two a text holds
- tables: writes CSV and Parquet
"""
