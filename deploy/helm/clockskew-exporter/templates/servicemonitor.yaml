{{- if .Values.serviceMonitor.enabled }}
{{- $endpoint := .Values.serviceMonitor.endpoint | default dict }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "clockskew.name" . }}
  {{- include "clockskew.metadata" (list . .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "clockskew.selector" . | nindent 6 }}
  endpoints:
    - port: http
      {{- with omit $endpoint "port" "relabelings" }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      relabelings:
        # The rules find missing exporters by this job name.
        - action: replace
          targetLabel: job
          replacement: clockskew
        {{- with .Values.serviceMonitor.cluster }}
        - action: replace
          targetLabel: cluster
          replacement: {{ quote . }}
        {{- end }}
        # The clock is the node's, so a page names the node.
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: instance
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
          regex: (drill)
          targetLabel: instance
        {{- with $endpoint.relabelings }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
