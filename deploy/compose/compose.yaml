# A trial stack: three exporters, Prometheus, Alertmanager and Grafana, published on loopback only.
# Containers share their host's clock, so node-3 simulates an offset. SKEW=0s makes it healthy.
name: clockskew

x-exporter: &exporter
  build:
    context: ../..
    dockerfile: deploy/Dockerfile
  command:
    - --config.file=/etc/clockskew-exporter/config.toml
  volumes:
    - ./config.toml:/etc/clockskew-exporter/config.toml:ro
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  node-1:
    <<: *exporter
    ports: ["127.0.0.1:10123:10123"]

  node-2:
    <<: *exporter

  node-3:
    <<: *exporter
    command:
      - --config.file=/etc/clockskew-exporter/config.toml
      - --simulate-offset=${SKEW:-200ms}

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../../config/prometheus:/etc/prometheus/clockskew:ro

  alertmanager:
    image: prom/alertmanager:v0.28.1
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ../../config/alertmanager/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /var/lib/grafana/dashboards/clockskew/fleet.json
    volumes:
      - ../../dashboards/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../../dashboards/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../../dashboards/fleet.json:/var/lib/grafana/dashboards/clockskew/fleet.json:ro
      - ../../dashboards/node.json:/var/lib/grafana/dashboards/clockskew/node.json:ro
