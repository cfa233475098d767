"""What heretic refuses, and what it lets through although it cannot have been meant. A check changes nothing."""
