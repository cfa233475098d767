"""tailor images: image.yaml and its fragments, merged for every cell of the matrix."""
