"""Which images and profiles there are, which of them a user means, and their current analyses."""
