"""Plain Image Customizer files become the files of one image. Nothing here writes to the disk.

`axes` says which cell each file becomes, and `content` reads it. `params` makes near-copies equal. `factoring` parts
the configs into questions, and `search` answers each with `steps` in `layers`. The answers become `drafts`,
`includes` takes out what they still repeat, and `writing` gives the text. `proof` compares the result with the files.

A mask in this package has one bit for each file, in the order given.
"""
