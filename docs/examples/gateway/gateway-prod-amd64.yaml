storage:
  bootType: efi
  disks:
    - partitionTableType: gpt
      partitions:
        - id: esp
          type: esp
          size: 64M
        - id: root
          size: 2G
  filesystems:
    - deviceId: esp
      type: fat32
      mountPoint: /boot/efi
    - deviceId: root
      type: ext4
      mountPoint: /

os:
  hostname: gateway-prod
  bootloader:
    resetType: hard-reset
  kernelCommandLine:
    extraCommandLine:
      - console=ttyS0
  packages:
    install:
      - chrony
      - nftables

scripts:
  postCustomization:
    # Must run before anything listens.
    - path: scripts/firewall.sh
