{{/*
Helm's toToml writes every number as a float, which the exporter refuses. JSON's strings, integers
and lists of them are valid TOML, so values go through toJson.
*/}}
{{- define "clockskew.tomlKeys" -}}
{{- range $key, $value := . }}
{{- if $value }}
{{ snakecase $key }} = {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{- define "clockskew.config" -}}
{{- $peers := .Values.peers -}}
budget = {{ toJson .Values.budget }}

[web]
listen = "[::]:{{ .Values.port }}"

[peers]
listen = "[::]:{{ .Values.port }}"
{{- include "clockskew.tomlKeys" (omit $peers "targets" "dns" "keySecret") }}
{{- if $peers.keySecret }}
key_file = "/etc/clockskew-exporter/keys/keys"
{{- else if $peers.keyId }}
{{- fail "peers.keyId needs peers.keySecret" }}
{{- end }}
{{- with $peers.targets }}
targets = [
  {{- range . }}
  {{- if kindIs "string" . }}
  {{ toJson . }},
  {{- else }}
  { address = {{ toJson .address }}{{ with .zone }}, zone = {{ toJson . }}{{ end }} },
  {{- end }}
  {{- end }}
]
{{- end }}

{{- $service := dict "name" (include "clockskew.serviceDomain" .) "port" .Values.port }}
{{- range prepend ($peers.dns | default list) $service }}

[[peers.dns]]
{{- include "clockskew.tomlKeys" . }}
{{- end }}

{{- if .Values.ntp.servers }}

[ntp]
{{- include "clockskew.tomlKeys" .Values.ntp }}
{{- end }}

{{- with .Values.sstables.hostPaths }}

[sstables]
directories = {{ toJson . }}
{{- include "clockskew.tomlKeys" (omit $.Values.sstables "hostPaths") }}
{{- end }}

{{- with (.Values.commitLog).hostPath }}

[commit_log]
directory = {{ toJson . }}
{{- include "clockskew.tomlKeys" (omit $.Values.commitLog "hostPath") }}
{{- end }}

{{- with .Values.extraConfig }}

{{ trim . }}
{{- end }}
{{- end }}
