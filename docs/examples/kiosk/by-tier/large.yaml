config:
  os:
    hostname:
      $set: kiosk-wall-${arch}
    selinux:
      mode:
        $set: enforcing
    packages:
      install:
        - mesa-dri-drivers
