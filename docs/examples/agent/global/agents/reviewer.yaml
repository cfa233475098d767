image: registry.example/agents/reviewer:2
runner: docker
volumes:
  - source: ${CWD}
    target: /workspace
  - source: /var/cache/agents
    target: /cache
env:
  LOG_LEVEL: warn
  REVIEW_TOKEN: not-a-real-token
extra:
  memory: 4g
claude_settings: ~/.heretic/reviewer-settings.json
