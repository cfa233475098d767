params:
  bootloader: grub2-efi-aa64

config:
  os:
    packages:
      install:
        $remove:
          - intel-microcode
