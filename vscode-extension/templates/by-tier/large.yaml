# This is merged over image.yaml in the cells with tier=large. Lists are joined.
config:
  os:
    packages:
      install:
        - vim
