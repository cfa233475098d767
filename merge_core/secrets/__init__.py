"""Recognises credentials by their names, their shapes and the text around them. It knows no file format."""
