services:
  web:
    command: serve --reload
    environment:
      - LOG_LEVEL=debug

  db:
    ports:
      - "127.0.0.1:5432:5432"
