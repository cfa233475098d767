"""Answers about merged trees as plain data: which values, in which cells, from where, and how they differ.

`keys` gives the same key in all cells, `values` its values and `provenance` the history of its writes.
`cell_differences` compares the cells of one analysis, and `comparison` and `changes` compare two analyses. Nothing here
visits every cell. A result is valid for as long as its analysis is held.
"""
