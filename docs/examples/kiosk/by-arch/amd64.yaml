params:
  bootloader: grub2-efi-x64
