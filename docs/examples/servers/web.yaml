previewFeatures:
  - base-configs
baseConfigs:
  - path: common/base.yaml
os:
  hostname: web
  packages:
    install:
      - nginx
    remove:
      - tcpdump
  services:
    enable:
      - nginx
