# docs/deployment.md shows the .env that this needs. No secret has a default.
name: solewatch

x-solewatch: &solewatch
  build: .
  env_file: .env
  environment:
    SOLEWATCH_PUBLIC_URL: https://${DOMAIN:?set it to the service's host name}
    SOLEWATCH_KEYS: ${SOLEWATCH_KEYS:?make one with openssl rand -base64 32}
    SOLEWATCH_DATABASE_URL: postgresql://solewatch:${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}@postgres:5432/solewatch
    SOLEWATCH_S3_ENDPOINT_URL: http://s3:8333
    SOLEWATCH_S3_BUCKET: photos
    SOLEWATCH_S3_ACCESS_KEY: solewatch
    SOLEWATCH_S3_SECRET_KEY: &s3-secret ${S3_SECRET_KEY:?make one with openssl rand -hex 32}
    SOLEWATCH_TRUSTED_PROXIES: &proxy-address 172.29.81.2
    SOLEWATCH_METRICS_HOST: 0.0.0.0
  networks: [front, back]
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 60s
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    s3: {condition: service_healthy}

services:
  proxy:
    image: caddy:2.11
    environment:
      DOMAIN: ${DOMAIN}
    ports: ["443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    networks:
      front: {ipv4_address: *proxy-address}
    restart: unless-stopped
    depends_on: [api]

  migrate:
    <<: *solewatch
    command: [migrate]
    restart: "no"
    healthcheck: {disable: true}
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *solewatch
    command: [serve, --host, 0.0.0.0, --port, "8000", --no-worker]

  worker:
    <<: *solewatch
    command: [worker]

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: solewatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    # Terse, because an error's details quote the row.
    command: [postgres, -c, max_connections=200, -c, log_error_verbosity=terse]
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [back]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, solewatch]
      interval: 5s
      start_period: 60s

  s3:
    image: chrislusf/seaweedfs:4.18
    environment:
      AWS_ACCESS_KEY_ID: solewatch
      AWS_SECRET_ACCESS_KEY: *s3-secret
    # Only the S3 gateway asks for credentials, so the other parts stay on loopback.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -disableHttp
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -master.volumePreallocate=false
      - -volume.max=0
      - -volume.preStopSeconds=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    volumes: ["photos:/data"]
    networks: [back]
    stop_grace_period: 60s
    restart: unless-stopped
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 60s

networks:
  front:
    ipam:
      config: [{subnet: 172.29.81.0/24, ip_range: 172.29.81.128/25}]
  back:
    internal: true

volumes:
  certificates:
  database:
  photos:
