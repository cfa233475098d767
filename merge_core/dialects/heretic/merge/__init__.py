"""The table of strategies, the one fold that reads it, and what JavaScript does besides."""
