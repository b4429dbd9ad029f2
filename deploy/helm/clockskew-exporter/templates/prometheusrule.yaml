{{- if .Values.prometheusRule.enabled }}
{{- $groups := list }}
{{- range list "recording" "alerts" }}
{{- $rules := printf "files/rules/%s.rules.yml" . | $.Files.Get | fromYaml }}
{{- $groups = concat $groups (required "files/rules must link to config/prometheus; check out with symbolic links" $rules.groups) }}
{{- end }}
{{- /* An AlertmanagerConfig routes and inhibits only the alerts that carry its namespace. */}}
{{- $labels := merge (dict) .Values.prometheusRule.alertLabels (dict "namespace" .Release.Namespace) }}
{{- range $groups }}
{{- range $rule := .rules }}
{{- if $rule.alert }}
{{- $_ := set $rule "labels" (merge $rule.labels $labels) }}
{{- with $.Values.prometheusRule.runbookUrl }}
{{- $_ := set $rule.annotations "runbook_url" (printf "%s#%s" . (lower $rule.alert)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "clockskew.name" . }}
  {{- include "clockskew.metadata" (list . .Values.prometheusRule.labels) | nindent 2 }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
