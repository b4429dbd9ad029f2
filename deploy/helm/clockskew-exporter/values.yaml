image:
  # Required: where you pushed the image built from deploy/Dockerfile.
  repository: ""
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The shortest gap between conflicting writes to one cell.
budget: 5ms

# TCP for HTTP and UDP for probes.
port: 10123

# The pods always find each other through the headless Service.
peers:
  # More peers, such as hosts outside Kubernetes: "db-1", or {address: db-1, zone: eu-west}.
  targets: []
  # More DNS names that expand to peers, such as another release's Service: {name, type, port, zone}.
  dns: []
  # Networks whose probes are answered. Empty means loopback, private ranges and known peers.
  allow: []
  # An existing Secret whose entry `keys` is a key file. It turns on authentication of probes.
  keySecret: ""
  # The key that signs probes; needed if the file has several.
  keyId: null
  # Left null, these keep the exporter's defaults.
  interval: null
  timeout: null
  refreshInterval: null
  meshLimit: null
  witnesses: null

ntp:
  # The servers that the nodes' time daemons follow.
  servers: []
  interval: null

sstables:
  # Cassandra data directories on the node, mounted read-only. Each must exist on every selected
  # node. Add the group that may read them to podSecurityContext.supplementalGroups.
  hostPaths: []
  exclude: []
  interval: null

commitLog:
  # Cassandra's commit-log directory on the node, mounted read-only, with the same needs as
  # sstables.hostPaths. It holds every value in clear. Counting lost writes also takes a
  # [[cassandra]] connection in extraConfig.
  hostPath: ""
  showKeys: false
  exclude: []
  # Such as 64MiB. Raise resources.limits.memory by as much as this exceeds the default, 32MiB.
  memory: null

# TOML tables appended to the configuration, such as [[cassandra]] and [[postgres]].
extraConfig: ""

# An existing Secret, mounted at /etc/clockskew-exporter/web, whose entry `web.yml` is given to
# --web.config.file. The kubelet has no credentials, so its probes then only open the port.
webConfigSecret: ""

drill:
  # Such as 200ms. Adds one pod that pretends to be this far off, which must page.
  offset: ""

serviceMonitor:
  enabled: false
  # The `cluster` target label, shared by hosts whose clocks must agree. Set it only if one
  # Prometheus watches several such groups: it hides an external label of the same name.
  cluster: ""
  # The labels that your Prometheus selects ServiceMonitors by.
  labels: {}
  # Merged into the endpoint: scheme, tlsConfig, basicAuth and so on. Relabelings follow the chart's.
  endpoint:
    interval: 10s

# The rules cover every cluster in a Prometheus, so enable them in one release only.
prometheusRule:
  enabled: false
  labels: {}
  # Added to every alert. `namespace` defaults to the release's; it must be your AlertmanagerConfig's.
  alertLabels: {}
  # Where your copy of docs/runbook.md is. Each alert's `runbook_url` is this and an anchor.
  runbookUrl: ""

# A ConfigMap for Grafana's dashboard sidecar.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}

clusterDomain: cluster.local

# Needed only if hosts outside the pod network must probe the nodes.
hostNetwork: false

# No CPU limit: throttling would delay probes.
resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 128Mi

# A tainted node has a clock too.
tolerations:
  - operator: Exists
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
priorityClassName: ""

updateStrategy:
  type: RollingUpdate
  rollingUpdate:
    maxUnavailable: 10%

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

podLabels: {}
podAnnotations: {}
extraArgs: []
extraVolumes: []
extraVolumeMounts: []
