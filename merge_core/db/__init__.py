"""Where text comes from, and what must be redone when it changes."""
