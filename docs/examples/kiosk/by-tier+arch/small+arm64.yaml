outputs:
  $replace:
    - format: raw

config:
  os:
    selinux: $unset
