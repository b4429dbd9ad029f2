apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "clockskew.name" . }}
  {{- include "clockskew.metadata" (list . dict) | nindent 2 }}
data:
  config.toml: |
    {{- include "clockskew.config" . | nindent 4 }}
