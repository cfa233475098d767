bootType: efi
disks:
  - partitionTableType: gpt
    partitions:
      - id: esp
        type: esp
        size: 64M
      - id: root
        size: 4G
filesystems:
  - deviceId: esp
    type: fat32
    mountPoint: /boot/efi
  - deviceId: root
    type: ext4
    mountPoint: /
