"""heretic's merge policy, what JavaScript does to a value of the wrong type, and a view of the result."""
