previewFeatures:
  - base-configs
baseConfigs:
  - path: common/base.yaml
os:
  packages:
    install:
      - postgresql
