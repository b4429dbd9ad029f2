apiVersion: v1
kind: Service
metadata:
  name: {{ include "clockskew.name" . }}
  {{- include "clockskew.metadata" (list . dict) | nindent 2 }}
spec:
  clusterIP: None
  # A node in trouble must stay on its peers' lists, to be measured or counted as down.
  publishNotReadyAddresses: true
  selector: {{- include "clockskew.selector" . | nindent 4 }}
  ports:
    - name: http
      port: {{ .Values.port }}
      protocol: TCP
    - name: probe
      port: {{ .Values.port }}
      protocol: UDP
