"""Reports what heretic refuses, and what it accepts although it cannot be intended. Checks change nothing."""
