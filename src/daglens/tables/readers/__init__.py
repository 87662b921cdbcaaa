"""A file for each format, which gives a header and batches of untyped columns.

- opening: chooses the reader
- raw_table: what every reader returns
- delimited, spreadsheets, labelled, frames: text; Excel; Stata, SPSS and SAS; frames and Parquet
- layout: the titles, totals and notes around a table
- label_fields: large text tables of labels
"""
