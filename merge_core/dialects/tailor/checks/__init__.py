"""What tailor refuses or ignores. A check reports findings and changes nothing else."""
