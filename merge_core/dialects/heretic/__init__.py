"""heretic agent profiles: a global profile and a local override, with their Claude settings."""
