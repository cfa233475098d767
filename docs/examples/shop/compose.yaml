name: shop

services:
  web:
    image: registry.example/shop-web:${TAG}
    ports:
      - "8080:80"
    environment:
      LOG_LEVEL: info
      DATABASE_URL: postgres://shop:${DB_PASSWORD}@db/shop
    depends_on:
      db:
        condition: service_healthy

  db:
    image: postgres:17
    environment:
      POSTGRES_USER: shop
      POSTGRES_PASSWORD: ${DB_PASSWORD}
    volumes:
      - orders:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --username $$POSTGRES_USER

volumes:
  orders:
