{{- if .Values.dashboards.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "clockskew.name" . }}-dash
  {{- include "clockskew.metadata" (list . .Values.dashboards.labels) | nindent 2 }}
  {{- with .Values.dashboards.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- /* Grafana's sidecar puts the files of all ConfigMaps in one folder, hence the prefix. */}}
  {{- range $path, $json := .Files.Glob "files/dashboards/*.json" }}
  clockskew-{{ base $path }}: |
    {{- toString $json | trim | nindent 4 }}
  {{- end }}
{{- end }}
