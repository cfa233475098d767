extends: reviewer
volumes:
  - source: ${CWD}
    target: /workspace
    readonly: true
env:
  LOG_LEVEL: debug
extra:
  ports: ["8080:80"]
