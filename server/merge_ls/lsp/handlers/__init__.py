"""There is a module for each feature. A handler converts its request, makes one call and converts the result.

A module registers its handlers in `FEATURES` and `COMMANDS`, and the capabilities that it announces in `OPTIONS`.
"""
