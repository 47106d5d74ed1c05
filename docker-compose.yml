# docker compose up --build --detach
# Settings go in .env: see .env.example and docs/docker.md.
name: nordrain

x-nordrain: &nordrain
  build:
    context: .
    dockerfile: docker/Dockerfile
    args:
      TORCH_INDEX_URL: ${TORCH_INDEX_URL:-https://download.pytorch.org/whl/cpu}
  env_file:
    - path: .env
      required: false
  volumes:
    - data:/data
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-environment: &environment
  NORDRAIN_DATA_DIR: /data
  NORDRAIN_REDIS_URL: redis://:${REDIS_PASSWORD:-}@redis:6379/0
  # Each service gets only the keys that it needs.
  NORDRAIN_API_KEYS: ""
  NORDRAIN_CDS_KEY: ""
  CDSAPI_KEY: ""
  NORDRAIN_FROST_CLIENT_ID: ""

services:
  api:
    <<: *nordrain
    command: [nordrain, serve]
    environment:
      <<: *environment
      NORDRAIN_HOST: 0.0.0.0
      NORDRAIN_PORT: "8000"
      # Published beyond loopback, the server starts only with keys or anonymous access.
      NORDRAIN_PUBLISHED_HOST: ${NORDRAIN_PUBLISHED_HOST:-127.0.0.1}
      NORDRAIN_API_KEYS: ${NORDRAIN_API_KEYS:-}
      NORDRAIN_ALLOW_ANONYMOUS: ${NORDRAIN_ALLOW_ANONYMOUS:-false}
    ports:
      - ${NORDRAIN_PUBLISHED_HOST:-127.0.0.1}:${NORDRAIN_PORT:-8000}:8000
    networks: [default, private]
    depends_on: [redis]
    restart: unless-stopped
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - >-
          import http.client, os;
          server = http.client.HTTPConnection('127.0.0.1', int(os.environ['NORDRAIN_PORT']));
          server.request('GET', '/readyz');
          assert server.getresponse().status == 200
      interval: 30s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *nordrain
    command: [nordrain, worker]
    environment:
      <<: *environment
      NORDRAIN_CDS_KEY: ${NORDRAIN_CDS_KEY:-}
      CDSAPI_KEY: ${CDSAPI_KEY:-}
      NORDRAIN_FROST_CLIENT_ID: ${NORDRAIN_FROST_CLIENT_ID:-}
    networks: [default, private]
    depends_on:
      redis:
        condition: service_healthy
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, 'find "$$NORDRAIN_DATA_DIR/jobs/heartbeat.json" -mmin -2 | grep -q .']
      interval: 30s
      timeout: 10s
      start_period: 60s

  redis:
    image: redis:7.4-alpine
    # Nothing is saved. The cache trims itself, because eviction would take locks too.
    command:
      - redis-server
      - --save
      - ""
      - --appendonly
      - "no"
      - --maxmemory
      - 256mb
      - --maxmemory-policy
      - noeviction
      - --protected-mode
      - "no"
      - --requirepass
      - ${REDIS_PASSWORD:-}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:-}
    user: redis
    read_only: true
    tmpfs: [/data]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    networks: [private]
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 10s
      timeout: 5s

  # docker compose run --rm trainer
  trainer:
    <<: *nordrain
    profiles: [gpu]
    build:
      context: .
      dockerfile: docker/Dockerfile
      args:
        TORCH_INDEX_URL: ${TORCH_GPU_INDEX_URL:-https://pypi.org/simple}
    command: [nordrain, train, "${TRAIN_CONFIG:-simulation}"]
    environment: *environment
    network_mode: none
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

networks:
  private:
    internal: true

volumes:
  data:
