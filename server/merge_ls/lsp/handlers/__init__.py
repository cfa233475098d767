"""A file for each feature. A handler converts its request, makes one call and converts the answer.

A file lists what it serves in `FEATURES` (by method), `OPTIONS` (what is announced for a method) and `COMMANDS`.
"""
