"""Makes typical mistakes in valid images, and takes the preferred fixes."""

import random

from tests.support.mistakes import draw, outcome

APPLIANCE = """\
== tailor.yaml
schemaVersion: 1
toolchains:
  default: ic
  entries: [{name: ic, container: registry.example/ic}]
== appliance/image.yaml
name: appliance
matrix:
  role: [edge, core]
  stage: [dev, prod]
base:
  azureLinux:
    version: "3.0"
    variant: minimal-os
outputs:
  - format: qcow2
params:
  rootSize: 4G
config:
  previewFeatures:
    - input-image-oci
  storage:
    bootType: efi
    disks:
      - partitionTableType: gpt
        maxSize: 8G
        partitions:
          - id: esp
            type: esp
            size: 64M
          - id: boot
            size: 1G
          - id: root
            size: ${rootSize}
          - id: root-hash
            size: 128M
          - id: var
            size: grow
    verity:
      - id: verified-root
        name: root
        dataDeviceId: root
        hashDeviceId: root-hash
    filesystems:
      - deviceId: esp
        type: fat32
        mountPoint: /boot/efi
      - deviceId: boot
        type: ext4
        mountPoint: /boot
      - deviceId: verified-root
        type: ext4
        mountPoint:
          path: /
          options: ro
      - deviceId: var
        type: xfs
        mountPoint: /var
  os:
    hostname: appliance-${role}
    bootloader:
      resetType: hard-reset
    selinux:
      mode: enforcing
    kernelCommandLine:
      extraCommandLine:
        - quiet
    packages:
      installLists:
        - lists/base.yaml
      install:
        - chrony
        - nginx
    services:
      enable:
        - chronyd
    users:
      $include: ../shared/users.yaml
    additionalFiles:
      - source: files/etc/motd
        destination: /etc/motd
  scripts:
    postCustomization:
      - path: scripts/harden.sh
== appliance/by-role/core.yaml
outputs:
  $replace:
    - format: vhdx
config:
  os:
    packages:
      install:
        $remove:
          - nginx
        $append:
          - postgresql
    services:
      $include: parts/core-services.yaml
== appliance/by-stage/dev.yaml
config:
  os:
    selinux:
      mode:
        $set: permissive
    kernelCommandLine: $unset
  scripts:
    postCustomization:
      $prepend:
        - path: scripts/debug.sh
== appliance/by-stage/prod.yaml
match:
  role: edge
config:
  os:
    hostname:
      $set: gateway
== appliance/parts/core-services.yaml
enable:
  - postgresql
disable:
  - cups
== shared/users.yaml
- name: operator
  secondaryGroups:
    - wheel
== appliance/lists/base.yaml
packages: [curl]
== appliance/files/etc/motd
== appliance/scripts/harden.sh
== appliance/scripts/debug.sh
"""


def test_the_preferred_fix_gives_a_clean_image_with_the_intended_value(project):
    originals = project.write(APPLIANCE).session().everything()
    assert not any(image.diagnostics for image in originals)
    outcomes = {str(mistake): outcome(project, originals, mistake) for mistake in draw(random.Random(0), originals, 60)}
    failures = {mistake: end for mistake, end in outcomes.items() if not end.startswith(("fixed", "harmless"))}
    assert len(outcomes) > 40
    assert len(failures) <= 0.05 * len(outcomes), failures
