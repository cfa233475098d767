"""Checks that every dialect uses. They report findings with their fixes."""
