# A team's cockpit with a Grid, a shared memory and traces. Every port is published on loopback only.
# Set SITES, DOCKER_GROUP, SITEMEND_TOKEN and MEMORY_PASSWORD; docs/integrations.md says how.
services:
  sitemend:
    image: sitemend
    command: ["serve", "--port", "7878"]
    # Copies are reached through a port that the engine publishes on the host's loopback.
    network_mode: host
    group_add: ["${DOCKER_GROUP:?the id of the group that owns the engine's socket}"]
    environment:
      SITEMEND_TOKEN: ${SITEMEND_TOKEN:?the cockpit's token}
      SITEMEND_WEBDRIVER: http://127.0.0.1:4444
      SITEMEND_GATEWAY_HOST: host.docker.internal
      SITEMEND_MEMORY: ws://127.0.0.1:8000
      SITEMEND_MEMORY_USER: sitemend
      SITEMEND_MEMORY_PASSWORD: ${MEMORY_PASSWORD:?the password for SurrealDB}
      OTEL_EXPORTER_OTLP_ENDPOINT: http://127.0.0.1:6006
    volumes:
      - /var/run/docker.sock:/var/run/docker.sock
      - ${SITES:?the folder of your site}:/site
      - runs:/data
    depends_on: [grid, memory, phoenix]
  grid:
    image: selenium/standalone-chromium:4
    shm_size: 2gb
    ports: ["127.0.0.1:4444:4444"]
    extra_hosts: ["host.docker.internal:host-gateway"]
    environment:
      SE_NODE_GRID_URL: http://127.0.0.1:4444
      SE_NODE_MAX_SESSIONS: "4"
      SE_NODE_OVERRIDE_MAX_SESSIONS: "true"
  memory:
    image: surrealdb/surrealdb:v3.3.5
    command: ["start", "surrealkv:///data/memory"]
    user: root
    ports: ["127.0.0.1:8000:8000"]
    environment:
      SURREAL_USER: sitemend
      SURREAL_PASS: ${MEMORY_PASSWORD:?the password for SurrealDB}
    volumes: ["memory:/data"]
  phoenix:
    image: arizephoenix/phoenix:latest
    ports: ["127.0.0.1:6006:6006"]
    environment:
      PHOENIX_WORKING_DIR: /data
    volumes: ["traces:/data"]
volumes:
  runs: {}
  memory: {}
  traces: {}
