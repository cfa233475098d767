- id: merge-ls
  name: merge-ls check
  description: Check every tailor image, Image Customizer config, heretic profile override and Compose project
  entry: merge-ls check
  language: python
  # An include can have any name, and deleting a file can break an image too.
  pass_filenames: false
  always_run: true
