apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "clockskew.name" . }}
  {{- include "clockskew.metadata" (list . dict) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "clockskew.selector" . | nindent 6 }}
      app.kubernetes.io/component: node
  updateStrategy: {{- toYaml .Values.updateStrategy | nindent 4 }}
  template: {{- include "clockskew.pod" (list . "node") | nindent 4 }}
