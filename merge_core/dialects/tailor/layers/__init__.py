"""An image's cells and layers: the matrix, the fragments and what they include."""
