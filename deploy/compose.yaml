# A cluster on one machine. Run make-secrets.sh once, then: docker compose up --build --detach
name: dmo

x-common: &common
  restart: unless-stopped
  logging:
    driver: local

x-node: &node
  <<: *common
  image: dmo-service:0.1.0
  # The image is built here. One of that name in a registry would be a stranger's.
  pull_policy: never
  read_only: true
  # Numba loads compiled code from here.
  tmpfs: ["/tmp:exec,mode=1777"]
  # Ray's object store takes 512 MiB.
  shm_size: 640m
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 60s

x-environment: &environment
  RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?run make-secrets.sh first}
  DMO_NODE_IP: auto

services:
  postgres:
    <<: *common
    image: postgres:17
    environment:
      POSTGRES_USER: dmo
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make-secrets.sh first}
    volumes: ["store:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, as the temporary server of the first start answers only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, dmo]
      interval: 5s
      start_period: 60s

  head:
    <<: *node
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [node, --cpus, "0"]
    environment: *environment
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection((socket.gethostname(), 6379), 3)"]
      interval: 5s
      start_period: 60s

  worker:
    <<: *node
    command: [node, --join, "head:6379", --cpus, "${WORKER_CPUS:-2}"]
    environment: *environment
    deploy:
      replicas: ${WORKERS:-2}
    depends_on:
      head: {condition: service_healthy}

  gateway:
    <<: *node
    command: [node, --join, "head:6379", --cpus, "0", --, dmo, serve]
    environment:
      <<: *environment
      DMO_STORE: postgresql://dmo:${POSTGRES_PASSWORD}@postgres/dmo
      DMO_TOKEN_FILE: /run/secrets/token
      DMO_TLS_CERT: /run/secrets/tls.crt
      DMO_TLS_KEY: /run/secrets/tls.key
    secrets: [token, tls.crt, tls.key]
    # Docker's published ports bypass the host's firewall, so other machines get in only on request.
    ports:
      - ${PUBLISH_ON:-127.0.0.1}:50051:50051
      - ${PUBLISH_ON:-127.0.0.1}:8050:8050
    healthcheck:
      # The certificate need not name 127.0.0.1, and nothing secret is sent.
      test:
        - CMD
        - python
        - -c
        - >-
          import http.client, ssl;
          probe = http.client.HTTPSConnection('127.0.0.1', 8050, context=ssl._create_unverified_context());
          probe.request('GET', '/healthz');
          exit(probe.getresponse().status != 200)
      interval: 10s
      timeout: 5s
      start_period: 180s
    depends_on:
      head: {condition: service_healthy}
      postgres: {condition: service_healthy}

secrets:
  token: {file: secrets/token}
  tls.crt: {file: secrets/tls.crt}
  tls.key: {file: secrets/tls.key}

volumes:
  store:
