"""The command line and the language server. Nothing here is public as Python."""

__version__ = "0.2.0"
