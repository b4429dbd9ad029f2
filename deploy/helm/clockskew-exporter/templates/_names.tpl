{{/* Short enough to take a suffix and stay a DNS label. */}}
{{- define "clockskew.name" -}}
{{- $name := contains "clockskew" .Release.Name | ternary .Release.Name (printf "%s-clockskew" .Release.Name) -}}
{{- $name | replace "." "-" | trunc 57 | trimSuffix "-" -}}
{{- end }}

{{/* Absolute, so that a lookup does not walk the pod's search list. */}}
{{- define "clockskew.serviceDomain" -}}
{{ include "clockskew.name" . }}.{{ .Release.Namespace }}.svc.{{ trimSuffix "." .Values.clusterDomain }}.
{{- end }}

{{- define "clockskew.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{/* Takes the root context and a map of further labels. */}}
{{- define "clockskew.metadata" -}}
{{- $root := first . -}}
namespace: {{ quote $root.Release.Namespace }}
labels:
  {{- include "clockskew.selector" $root | nindent 2 }}
  app.kubernetes.io/version: {{ quote $root.Chart.AppVersion }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
  {{- with last . }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
