"""What one of tailor's files may hold: its fields, scalars and directives."""
