"""What heretic's files may hold, and how they are read."""
