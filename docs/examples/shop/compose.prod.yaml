services:
  web:
    restart: always
    ports: !override
      - "80:80"
    environment:
      LOG_LEVEL: warning

  db:
    restart: always
