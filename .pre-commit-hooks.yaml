- id: merge-ls
  name: merge-ls check
  description: Check every cell of every tailor image, and every heretic profile override
  entry: merge-ls check
  language: python
  # An include can have any name, and deleting a file can break an image too.
  pass_filenames: false
  always_run: true
