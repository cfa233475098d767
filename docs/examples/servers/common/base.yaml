# What every server has. web.yaml and db.yaml build on it.
os:
  hostname: server
  packages:
    installLists:
      - tools.yaml
    install:
      - openssh-server
  services:
    enable:
      - sshd
  additionalFiles:
    - source: motd.txt
      destination: /etc/motd
