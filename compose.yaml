# The whole stack on one machine. See docs/deployment.md.
name: intake

x-intake: &intake
  image: intake:local
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["store:/data", /tmp]
  environment:
    INTAKE_KAFKA_BOOTSTRAP: kafka:19092
    INTAKE_REDIS_URL: redis://redis:6379/0
    INTAKE_STORE_URL: /data/store
    INTAKE_HTTP_PORT: "9464"

x-role: &role
  <<: *intake
  restart: unless-stopped
  stop_grace_period: 45s
  depends_on:
    topics: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import urllib.request; urllib.request.urlopen("http://127.0.0.1:9464/readyz")
    interval: 10s
    start_period: 120s

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: STACK
      KAFKA_LISTENERS: STACK://0.0.0.0:19092,HOST://0.0.0.0:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: STACK://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: STACK:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: "3"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 30s
      timeout: 20s
      start_period: 60s

  redis:
    image: redis:7.2
    restart: unless-stopped
    command:
      [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    networks: [state]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s
      start_period: 60s

  # It builds the image, which the others use once it has finished.
  topics:
    <<: *intake
    build: {context: ., target: cpu}
    pull_policy: build
    command: [topics]
    depends_on:
      kafka: {condition: service_healthy}

  read:
    <<: *role
    command: [serve, --role, read]

  assemble:
    <<: *role
    command: [serve, --role, assemble]
    networks: [default, state]

  publish:
    <<: *role
    command: [serve, --role, publish]

  # For the link that signs you in: docker compose logs review
  review:
    <<: *role
    command: [review, --host, 0.0.0.0, --port, "8400", --operator, operator]
    ports: ["127.0.0.1:8400:8400"]
    networks: [default, state]

  # Any other command, as in: docker compose run --rm cli status
  cli:
    <<: *intake
    profiles: [cli]
    command: [status]
    networks: [default, state]

networks:
  state: {internal: true}

volumes:
  kafka:
  redis:
  store:
