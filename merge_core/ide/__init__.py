"""Editor features, one to a file. They read a dialect's facts and never ask which dialect it is."""
