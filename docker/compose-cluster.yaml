# Three RabbitMQ nodes, three CouchDB nodes and three relays, for development: the passwords and
# cookies are public, so the ports are on loopback. bin/servers sets the port_ variables.
name: amqp-relay-cluster

x-rabbitmq: &rabbitmq
  image: rabbitmq:${RABBITMQ_VERSION:-4.2.5}
  environment:
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: -setcookie for-development-only +sbwt none +sbwtdcpu none +sbwtdio none -kernel net_setuptime 1
    RABBITMQ_CTL_ERL_ARGS: -setcookie for-development-only
  configs:
    - source: rabbitmq-cluster
      target: /etc/rabbitmq/conf.d/90-cluster.conf
    - source: rabbitmq-plugins
      target: /etc/rabbitmq/enabled_plugins
  healthcheck:
    # The broker opens this port last.
    test: [CMD, bash, -c, ": <>/dev/tcp/127.0.0.1/5672"]
    interval: 2s
    start_period: 120s

x-couchdb-environment: &couchdb-environment
  COUCHDB_ERLANG_COOKIE: for-development-only
  ERL_FLAGS: +sbwt none +sbwtdcpu none +sbwtdio none -kernel net_ticktime 10

x-couchdb: &couchdb
  image: couchdb:3.5
  # The image changes the owner of its config files, which would reach a mounted one in the checkout.
  entrypoint: [tini, --, sh, -c]
  command:
    - cp /cluster.ini /opt/couchdb/etc/default.d/90-cluster.ini && exec /docker-entrypoint.sh /opt/couchdb/bin/couchdb
  configs:
    - source: couchdb-cluster
      target: /cluster.ini
  healthcheck:
    test: [CMD, curl, --silent, --fail, "http://127.0.0.1:5984/_up"]
    interval: 2s
    start_period: 60s

services:
  rabbitmq1:
    <<: *rabbitmq
    hostname: rabbitmq1
    ports:
      - 127.0.0.1:${port_rabbitmq1:-5672}:5672
    volumes:
      - rabbitmq1:/var/lib/rabbitmq

  rabbitmq2:
    <<: *rabbitmq
    hostname: rabbitmq2
    ports:
      - 127.0.0.1:${port_rabbitmq2:-5673}:5672
    volumes:
      - rabbitmq2:/var/lib/rabbitmq

  rabbitmq3:
    <<: *rabbitmq
    hostname: rabbitmq3
    ports:
      - 127.0.0.1:${port_rabbitmq3:-5674}:5672
    volumes:
      - rabbitmq3:/var/lib/rabbitmq

  couchdb1:
    <<: *couchdb
    environment:
      <<: *couchdb-environment
      NODENAME: couchdb1.cluster
    networks:
      default:
        aliases: [couchdb1.cluster]
    ports:
      - 127.0.0.1:${port_couchdb1:-5984}:5984
    volumes:
      - couchdb1:/opt/couchdb/data

  couchdb2:
    <<: *couchdb
    environment:
      <<: *couchdb-environment
      NODENAME: couchdb2.cluster
    networks:
      default:
        aliases: [couchdb2.cluster]
    ports:
      - 127.0.0.1:${port_couchdb2:-5985}:5984
    volumes:
      - couchdb2:/opt/couchdb/data

  couchdb3:
    <<: *couchdb
    environment:
      <<: *couchdb-environment
      NODENAME: couchdb3.cluster
    networks:
      default:
        aliases: [couchdb3.cluster]
    ports:
      - 127.0.0.1:${port_couchdb3:-5986}:5984
    volumes:
      - couchdb3:/opt/couchdb/data

  # Joins the CouchDB nodes, and ends. bin/servers does the same without it.
  couchdb-join:
    image: couchdb:3.5
    entrypoint: [bash, -ec]
    command:
      - |
        put() {
          status=$$(curl --silent --output /dev/null --write-out '%{http_code}' --user admin:secret \
            --request PUT --data '{}' "http://couchdb1:5984/$$1")
          [[ $$status =~ 201|202|409|412 ]] || { echo "PUT $$1 gave $$status" >&2; exit 1; }
        }
        put _node/_local/_nodes/couchdb@couchdb2.cluster
        put _node/_local/_nodes/couchdb@couchdb3.cluster
        for node in couchdb1 couchdb2 couchdb3; do
          until [[ $$(curl --silent --user admin:secret http://$$node:5984/_membership | grep -o @ | wc -l) == 6 ]]; do
            sleep 1
          done
        done
        put _users
    depends_on:
      couchdb1: {condition: service_healthy}
      couchdb2: {condition: service_healthy}
      couchdb3: {condition: service_healthy}

  redis:
    extends: {file: compose.yaml, service: redis}

  relay:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    deploy:
      replicas: 3
    environment:
      AMQP_URL: amqp://guest:guest@rabbitmq1:5672,rabbitmq2:5672,rabbitmq3:5672
      COUCHDB_URL: http://admin:secret@couchdb1:5984,couchdb2:5984,couchdb3:5984
      REDIS_PASSWORD: secret
    ports:
      - 127.0.0.1:8080-8082:8080
    depends_on:
      rabbitmq1: {condition: service_healthy}
      rabbitmq2: {condition: service_healthy}
      rabbitmq3: {condition: service_healthy}
      couchdb-join: {condition: service_completed_successfully}
    stop_grace_period: 15s
    restart: unless-stopped

configs:
  rabbitmq-plugins:
    content: |
      [rabbitmq_consistent_hash_exchange].
  rabbitmq-cluster:
    content: |
      cluster_formation.peer_discovery_backend = classic_config
      cluster_formation.classic_config.nodes.1 = rabbit@rabbitmq1
      cluster_formation.classic_config.nodes.2 = rabbit@rabbitmq2
      cluster_formation.classic_config.nodes.3 = rabbit@rabbitmq3
      net_ticktime = 10
  couchdb-cluster:
    file: couchdb-cluster.ini

volumes:
  rabbitmq1:
  rabbitmq2:
  rabbitmq3:
  couchdb1:
  couchdb2:
  couchdb3:
