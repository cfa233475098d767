"""What every layer uses: positions in text, words, limits, sets of cells, and findings."""
