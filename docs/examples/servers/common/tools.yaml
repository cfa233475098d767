packages:
  - curl
  - tcpdump
