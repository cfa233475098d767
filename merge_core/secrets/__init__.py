"""Recognises credentials by their names, their schemas and the text around them. It knows no file format."""
