"""Which files are the layers of a profile and of its Claude settings."""
