{{- if .Values.drill.offset }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "clockskew.name" . }}-drill
  {{- include "clockskew.metadata" (list . dict) | nindent 2 }}
spec:
  replicas: 1
  # Two drill pods at once would share one instance label.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "clockskew.selector" . | nindent 6 }}
      app.kubernetes.io/component: drill
  template: {{- include "clockskew.pod" (list . "drill") | nindent 4 }}
{{- end }}
