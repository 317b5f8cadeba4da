# Two cores on PostgreSQL, on the ports that deploy/nginx.conf expects. Put the settings in a .env file beside this,
# with single quotes around any value that has a $ or a #.
# Untested: no container engine is part of this project's test suite.
x-core: &core
  build: .
  restart: unless-stopped
  stop_grace_period: 20s
  depends_on:
    database: { condition: service_healthy }
  environment:
    CHECKSIX_DATABASE_URL: postgresql://checksix@database/checksix
    # Apart from the address, where characters such as / would need encoding.
    PGPASSWORD: ${POSTGRES_PASSWORD:?}
    CHECKSIX_SECRET: ${CHECKSIX_SECRET:?}
    CHECKSIX_OLD_SECRET: ${CHECKSIX_OLD_SECRET:-}
    CHECKSIX_SIGNING_KEY: ${CHECKSIX_SIGNING_KEY:?}
    CHECKSIX_ADMIN_EMAIL: ${CHECKSIX_ADMIN_EMAIL:-}
    CHECKSIX_ADMIN_PASSWORD: ${CHECKSIX_ADMIN_PASSWORD:-}
    CHECKSIX_PUBLIC_URL: ${CHECKSIX_PUBLIC_URL:-}
    CHECKSIX_TRUSTED_PROXIES: ${CHECKSIX_TRUSTED_PROXIES:-0}

services:
  core-1:
    <<: *core
    ports: ["127.0.0.1:4600:4600"]
    volumes: ["core-1:/data"]
  core-2:
    <<: *core
    ports: ["127.0.0.1:4601:4600"]
    volumes: ["core-2:/data"]
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: checksix
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "checksix"]
      interval: 2s
      retries: 30

volumes:
  core-1:
  core-2:
  database:
