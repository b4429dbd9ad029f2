image:
  repository: registry.example/clockskew-exporter
