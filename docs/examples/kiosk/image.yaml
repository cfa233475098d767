name: kiosk

matrix:
  tier: [small, large]
  arch: [amd64, arm64]

base:
  oci:
    uri: registry.example/linux/minimal:3.0
    platform: linux/${arch}

outputs:
  - format: vhdx

config:
  storage:
    $include: layouts/one-disk.yaml
  os:
    hostname: kiosk
    selinux:
      mode: permissive
    packages:
      install:
        - openssh-server
        - chrony
        - intel-microcode
        - ${bootloader}
    bootloader:
      resetType: hard-reset
  scripts:
    postCustomization:
      - path: scripts/autologin.sh
  previewFeatures:
    - input-image-oci
