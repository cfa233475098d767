name: "IMAGE_NAME"

# Each combination of these values is a cell, and tailor builds one image for each.
matrix:
  tier: [small, large]

base:
  azureLinux:
    version: "3.0"
    variant: minimal-os

outputs:
  - format: vhdx

# This is what Image Customizer is given. A file such as by-tier/large.yaml changes it for some cells.
config:
  previewFeatures:
    - input-image-oci
  os:
    hostname: demo-${tier}
    packages:
      install:
        - openssh-server
