"""Edits to YAML text that leave the rest of a file as it is.

`layout` and `members` read the text. The other modules return edits, or raise Refusal. They scan the file again, so a
check must call them only inside a Fix's function, which runs when a user asks for code actions.
"""
