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
      - console=ttyAMA0 # the serial port of the board
  packages:
    install:
      - chrony
      - nftables
      - nano

scripts:
  postCustomization:
    # Must run before anything listens.
    - path: scripts/firewall.sh
