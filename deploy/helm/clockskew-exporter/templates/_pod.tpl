{{/* Takes the root context and the component: `node` or `drill`. */}}
{{- define "clockskew.pod" -}}
{{- $root := first . }}
{{- $component := last . }}
{{- $values := $root.Values }}
{{- $drill := eq $component "drill" -}}
metadata:
  labels:
    {{- include "clockskew.selector" $root | nindent 4 }}
    app.kubernetes.io/component: {{ $component }}
    {{- with $values.podLabels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  annotations:
    # Nothing in the pod can send SIGHUP, so a new configuration replaces the pods.
    checksum/config: {{ include "clockskew.config" $root | sha256sum | quote }}
    {{- with $values.podAnnotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  automountServiceAccountToken: false
  enableServiceLinks: false
  {{- /* The drill shares a node with another exporter, which holds the host's port. */}}
  {{- if and $values.hostNetwork (not $drill) }}
  hostNetwork: true
  dnsPolicy: ClusterFirstWithHostNet
  {{- end }}
  {{- range $key := list "imagePullSecrets" "nodeSelector" "affinity" "tolerations" "priorityClassName" }}
  {{- if get $values $key }}
  {{- pick $values $key | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
  securityContext: {{- toYaml $values.podSecurityContext | nindent 4 }}
  containers:
    - name: exporter
      {{- $repository := required "set image.repository to the image built from deploy/Dockerfile" $values.image.repository }}
      image: {{ printf "%s:%s" $repository ($values.image.tag | default $root.Chart.AppVersion) | quote }}
      imagePullPolicy: {{ $values.image.pullPolicy }}
      args:
        - --config.file=/etc/clockskew-exporter/config/config.toml
        {{- if $values.webConfigSecret }}
        - --web.config.file=/etc/clockskew-exporter/web/web.yml
        {{- end }}
        {{- if $drill }}
        - {{ printf "--simulate-offset=%s" $values.drill.offset | quote }}
        {{- end }}
        {{- range $values.extraArgs }}
        - {{ quote . }}
        {{- end }}
      ports:
        - name: http
          containerPort: {{ $values.port }}
          protocol: TCP
        - name: probe
          containerPort: {{ $values.port }}
          protocol: UDP
      {{- range $probe, $path := dict "livenessProbe" "/-/healthy" "readinessProbe" "/-/ready" }}
      {{ $probe }}:
        {{- if $values.webConfigSecret }}
        tcpSocket:
          port: http
        {{- else }}
        httpGet:
          path: {{ $path }}
          port: http
        {{- end }}
        # Patient, because database nodes are busy and a restart forgets clock steps.
        timeoutSeconds: 5
        failureThreshold: 6
      {{- end }}
      terminationMessagePolicy: FallbackToLogsOnError
      resources: {{- toYaml $values.resources | nindent 8 }}
      securityContext: {{- toYaml $values.securityContext | nindent 8 }}
      {{- $secrets := dict "keys" $values.peers.keySecret "web" $values.webConfigSecret }}
      {{- $hostPaths := dict }}
      {{- range $index, $path := $values.sstables.hostPaths }}
      {{- $_ := set $hostPaths (printf "sstables-%d" $index) $path }}
      {{- end }}
      {{- with ($values.commitLog).hostPath }}
      {{- $_ := set $hostPaths "commit-log" . }}
      {{- end }}
      volumeMounts:
        - name: config
          mountPath: /etc/clockskew-exporter/config
          readOnly: true
        {{- range $volume, $secret := $secrets }}
        {{- if $secret }}
        - name: {{ $volume }}
          mountPath: /etc/clockskew-exporter/{{ $volume }}
          readOnly: true
        {{- end }}
        {{- end }}
        {{- range $volume, $path := $hostPaths }}
        - name: {{ $volume }}
          mountPath: {{ quote $path }}
          mountPropagation: HostToContainer
          readOnly: true
        {{- end }}
        {{- with $values.extraVolumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  volumes:
    - name: config
      configMap:
        name: {{ include "clockskew.name" $root }}
    {{- range $volume, $secret := $secrets }}
    {{- if $secret }}
    - name: {{ $volume }}
      secret:
        secretName: {{ quote $secret }}
        defaultMode: 288 # 0440
    {{- end }}
    {{- end }}
    {{- range $volume, $path := $hostPaths }}
    - name: {{ $volume }}
      hostPath:
        path: {{ quote $path }}
        type: Directory
    {{- end }}
    {{- with $values.extraVolumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
