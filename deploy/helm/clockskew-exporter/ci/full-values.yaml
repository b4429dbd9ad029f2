# Every feature at once, for the linters and the tests.
image:
  repository: registry.example/clockskew-exporter
  tag: "1.0"
imagePullSecrets:
  - name: registry
budget: 2ms
port: 20123
peers:
  targets:
    - db-1.example
    - "[2001:db8::1]:10123"
    - { address: "db-2.example:10123", zone: 'eu "west" & more' }
  dns:
    - { name: _probe._udp.apps.example, type: SRV }
    - { name: web.example, type: A, port: 10123, zone: us-east }
  allow: [10.0.0.0/8, "fd00::/8"]
  keySecret: probe-keys
  keyId: 4000000000
  interval: 2s
  timeout: 500ms
  refreshInterval: 10s
  meshLimit: 64
  witnesses: 24
ntp:
  servers: [ntp-1.example, ntp-2.example]
  interval: 64s
sstables:
  hostPaths: [/var/lib/cassandra/data, /mnt/disk 2/data]
  exclude: [shop.reservations]
  interval: 1m
commitLog:
  hostPath: /mnt/fast disk/commitlog
  showKeys: true
  exclude: [shop.leases]
  memory: 48MiB
webConfigSecret: web-config
drill:
  offset: -200ms
serviceMonitor:
  enabled: true
  cluster: orders
  labels:
    release: kube-prometheus-stack
  endpoint:
    basicAuth:
      username: { name: scrape, key: username }
      password: { name: scrape, key: password }
    relabelings:
      - { action: replace, targetLabel: team, replacement: storage }
prometheusRule:
  enabled: true
  alertLabels:
    team: storage
  runbookUrl: https://wiki.example/clocks/runbook.md
  labels:
    release: kube-prometheus-stack
dashboards:
  enabled: true
  annotations:
    grafana_folder: Clocks
clusterDomain: k8s.example
hostNetwork: true
nodeSelector:
  role: database
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - { key: kubernetes.io/arch, operator: In, values: [amd64] }
priorityClassName: monitoring
podSecurityContext:
  supplementalGroups: [999]
podLabels:
  team: storage
podAnnotations:
  example.com/owner: storage
extraArgs: [--log.format=json]
extraVolumes:
  - name: database
    secret:
      secretName: database
extraVolumeMounts:
  - name: database
    mountPath: /etc/clockskew-exporter/database
    readOnly: true
