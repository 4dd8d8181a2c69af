# Copy env.example to .env and fill it in, then: docker compose up -d --build
name: whiteboard

x-whiteboard: &whiteboard
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # For WHITEBOARD_MODEL, the providers' keys and any other setting.
  env_file: .env
  environment:
    WHITEBOARD_DATABASE_URL: postgresql+psycopg://whiteboard:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/whiteboard
    WHITEBOARD_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    WHITEBOARD_ARCHIVE_URL: s3://whiteboard/archive
    WHITEBOARD_TOKEN: ${WHITEBOARD_TOKEN:?set it in .env}
    AWS_ENDPOINT_URL_S3: http://s3:8333
    AWS_ACCESS_KEY_ID: whiteboard
    AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in .env}
    AWS_DEFAULT_REGION: us-east-1
  volumes:
    - home:/var/lib/whiteboard
    - ./config.toml:/var/lib/whiteboard/config.toml:ro
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
    s3: {condition: service_healthy}
  healthcheck:
    test: [CMD, whiteboard, health]
    interval: 60s
    timeout: 30s
    start_period: 30s
  logging: &logging
    driver: local

x-server: &server
  restart: unless-stopped
  logging: *logging

services:
  web:
    <<: *whiteboard
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    # Put a proxy with TLS in front of this to reach it from elsewhere.
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      timeout: 10s
      start_period: 30s

  worker:
    <<: *whiteboard
    command: [worker]
    # Longer than call_seconds, so that calls in flight are archived.
    stop_grace_period: 11m
    deploy:
      replicas: 2

  scheduler:
    <<: *whiteboard
    # It spends nothing until the operator turns the schedule on.
    command: [scheduler, --standby]

  postgres:
    <<: *server
    image: postgres:18
    environment:
      POSTGRES_USER: whiteboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, whiteboard]
      interval: 5s
      retries: 24

  redis:
    <<: *server
    image: redis:8
    # It holds only hints, so it saves nothing.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 24

  s3:
    <<: *server
    image: chrislusf/seaweedfs:4.18
    # Only the S3 port checks keys, so the others stay on the container's own loopback.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
    environment:
      AWS_ACCESS_KEY_ID: whiteboard
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it in .env}
    volumes: ["archive:/data"]
    stop_grace_period: 45s
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      retries: 24

volumes:
  home:
  postgres:
  archive:
