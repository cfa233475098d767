"""Turns plain Image Customizer files into the files of one tailor image. Nothing here writes to the disk.

`workspace.importing` runs the steps. `targets` and `axes` decide what each file builds and which cell it becomes, and
`values` reads it. `params` makes near-duplicates equal. `factoring` splits the configs into subproblems, which `search`
solves with `operations`. The solutions become `drafts`, from which `includes` extracts the remaining duplicates.
`payload` plans the copies of the files that the configs name, and `proof` compares the image with the configs.

In this package a `file` is the index of a source file, and `files` is a bit mask of such indexes.
"""
