# The exporter beside each pod of a Cassandra StatefulSet, where it can read the pod's files.
# Copy the marked parts into your own manifests. The Cassandra container is only an outline.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cassandra-clockskew
data:
  config.toml: |
    budget = "5ms"

    # The Service below. Replace `default` with your namespace.
    [[peers.dns]]
    name = "cassandra-clockskew.default.svc.cluster.local."
    port = 10123

    [sstables]
    directories = ["/var/lib/cassandra/data"]

    # It holds every value in clear. Add a [[cassandra]] connection to count lost writes too.
    [commit_log]
    directory = "/var/lib/cassandra/commitlog"
---
apiVersion: v1
kind: Service
metadata:
  name: cassandra-clockskew
  labels:
    app.kubernetes.io/name: cassandra-clockskew
spec:
  clusterIP: None
  # A pod is unready while Cassandra starts or its gate is shut, and its clock matters then too.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: cassandra
  ports:
    - name: clockskew-http
      port: 10123
      protocol: TCP
    - name: clockskew-probe
      port: 10123
      protocol: UDP
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cassandra
spec:
  serviceName: cassandra
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: cassandra
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cassandra
    spec:
      securityContext:
        # Cassandra's user in its image. The group lets the sidecar read the data.
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: cassandra
          image: cassandra:5.0
          volumeMounts:
            - name: data
              mountPath: /var/lib/cassandra

        # Copy this container.
        - name: clockskew-exporter
          # The image that you built from deploy/Dockerfile.
          image: registry.example/clockskew-exporter:0.2.0
          args:
            - --config.file=/etc/clockskew-exporter/config.toml
          ports:
            - name: clockskew-http
              containerPort: 10123
              protocol: TCP
            - name: clockskew-probe
              containerPort: 10123
              protocol: UDP
          # The pod leaves its Services while its clock is proven wrong, and also while this
          # container is down. With TLS or passwords it needs `scheme` and `httpHeaders`, or every
          # pod becomes unready. See docs/gate.md.
          readinessProbe:
            httpGet:
              path: /-/gate
              port: clockskew-http
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              memory: 128Mi
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: clockskew-config
              mountPath: /etc/clockskew-exporter
              readOnly: true
            - name: data
              mountPath: /var/lib/cassandra
              readOnly: true
      volumes:
        # Copy this volume.
        - name: clockskew-config
          configMap:
            name: cassandra-clockskew
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 100Gi
