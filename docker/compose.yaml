# RabbitMQ, CouchDB and a relay, for development: the passwords are public, so the ports are on loopback.
name: amqp-relay

services:
  rabbitmq:
    image: rabbitmq:${RABBITMQ_VERSION:-4.2.5}
    # The broker files its data under its host name.
    hostname: rabbitmq
    ports:
      - 127.0.0.1:${AMQP_PORT:-5672}:5672
    volumes:
      - rabbitmq:/var/lib/rabbitmq
    configs:
      - source: rabbitmq-plugins
        target: /etc/rabbitmq/enabled_plugins
    healthcheck:
      # Not rabbitmq-diagnostics: run as root during the first boot, it writes an Erlang cookie
      # that the broker cannot read. The broker opens this port last.
      test: [CMD, bash, -c, ": <>/dev/tcp/127.0.0.1/5672"]
      interval: 5s
      start_period: 60s

  couchdb:
    image: couchdb:3.5
    environment:
      COUCHDB_USER: admin
      COUCHDB_PASSWORD: secret
    ports:
      - 127.0.0.1:${COUCHDB_PORT:-5984}:5984
    volumes:
      - couchdb:/opt/couchdb/data
    configs:
      - source: single-node
        target: /opt/couchdb/etc/default.d/90-single-node.ini
    healthcheck:
      test: [CMD, curl, --silent, --fail, "http://127.0.0.1:5984/_up"]
      interval: 5s
      start_period: 60s

  # For the Redis gateway. It starts only by its name or with --profile redis.
  redis:
    image: redis:8.8.0
    profiles: [redis]
    command: [redis-server, --requirepass, secret, --save, ""]
    environment:
      REDISCLI_AUTH: secret
    ports:
      - 127.0.0.1:${REDIS_PORT:-6379}:6379
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  relay:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      AMQP_URL: amqp://guest:guest@rabbitmq:5672
      COUCHDB_URL: http://admin:secret@couchdb:5984
      REDIS_PASSWORD: secret
    ports:
      - 127.0.0.1:${RELAY_PORT:-8080}:8080
    depends_on:
      rabbitmq:
        condition: service_healthy
      couchdb:
        condition: service_healthy
    # The relay takes up to 10 s to store what it holds. Its health check is the image's own.
    stop_grace_period: 15s
    restart: unless-stopped

configs:
  rabbitmq-plugins:
    content: |
      [rabbitmq_consistent_hash_exchange].
  single-node:
    content: |
      [couchdb]
      single_node = true

volumes:
  rabbitmq:
  couchdb:
