"""The supported formats. Each describes its files, layers, schema, merge policy and checks, and the core runs them."""
