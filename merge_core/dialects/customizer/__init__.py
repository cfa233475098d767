"""Azure Linux Image Customizer's config: its schema, its rules, and plain config files as a dialect.

A dialect that generates such configs keeps them under `config` in its tree, and calls `check.check_config` with an
`Invocation` that describes how they reach Image Customizer.
"""
