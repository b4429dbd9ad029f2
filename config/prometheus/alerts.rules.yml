# Needs recording.rules.yml. Thresholds come from the exporters' own `budget` setting.
# `critical` pages and `warning` does not. docs/runbook.md has an entry for every alert.

groups:
  - name: clockskew.skew
    # These read only recorded series, so running them often is cheap and shortens the page.
    interval: 5s
    rules:
      # Hosts are named in annotations, never labels, so that the alert keeps its identity while
      # the extremes change.
      - alert: ClockSkewOverBudget
        expr: |
          cluster:clockskew_offset_spread_seconds:lower_bound > cluster:clockskew_budget_seconds:min
        for: 10s
        keep_firing_for: 1m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{- $in := printf "cluster=%q" $labels.cluster -}}
            {{- $outliers := printf "instance:clockskew_outlier_offset_seconds:max{%s}" $in | query | sortByLabel "instance" -}}
            {{- $lower := "instance_id:clockskew_offset_seconds:lower_bound" -}}
            {{- $upper := "instance_id:clockskew_offset_seconds:upper_bound" -}}
            {{- $shared := printf "topk(1, cluster_id:clockskew_offset_spread_seconds:lower_bound{%s} > 0.9 * %g)" $in $value | query -}}
            {{- $alone := printf "topk(1, instance:clockskew_offset_spread_seconds:lower_bound{%s})" $in | query -}}

            {{- if $outliers -}}
              {{- range $i, $host := $outliers -}}
                {{- if lt $i 3 -}}
                  {{- if $i }}, {{ end }}{{ $host.Labels.instance }} is {{ $host.Value | humanizeDuration | reReplaceAll "^-" "" }}
                  {{- if gt $host.Value 0.0 }} ahead{{ else }} behind{{ end -}}
                {{- end -}}
              {{- end -}}
              {{- if gt (len $outliers) 3 }} ({{ len $outliers }} outliers in all){{ end -}}

            {{- else if $shared -}}
              {{- $by := printf "%s,id=%q" $in (first $shared).Labels.id -}}
              {{- range printf "topk(1, %s{%s})" $lower $by | query }}{{ .Labels.instance }}{{ end }} is at least {{ $value | humanizeDuration }} ahead of
              {{- range printf "bottomk(1, %s{%s})" $upper $by | query }} {{ .Labels.instance }}{{ end -}}

            {{- else if $alone -}}
              {{- $by := printf "%s,instance=%q" $in (first $alone).Labels.instance -}}
              {{- range printf "bottomk(1, %s{%s})" $upper $by | query }}{{ .Labels.peer }}{{ end }} is at least {{ $value | humanizeDuration }} ahead of
              {{- range printf "topk(1, %s{%s})" $lower $by | query }} {{ .Labels.peer }}{{ end -}}

            {{- else -}}
              Clocks are at least {{ $value | humanizeDuration }} apart
            {{- end -}}
          description: >-
            Clocks are proven at least {{ $value | humanizeDuration }} apart, against a budget of
            {{ range printf "cluster:clockskew_budget_seconds:min{cluster=%q}" $labels.cluster | query }}{{ .Value | humanizeDuration }}{{ end }}.
            A later write can lose to an earlier one.
            {{- range printf "topk(1, clockskew_simulated_offset_seconds{cluster=%q} != 0)" $labels.cluster | query }}
            This may be a drill: {{ .Labels.instance }} runs with --simulate-offset.
            {{- end }}
          runbook: docs/runbook.md#clockskewoverbudget

      # Always starts after ClockSkewOverBudget, which has named the host and inhibits this alert.
      # It carries `instance`, for routing and automation.
      - alert: ClockSkewOutlier
        expr: |
          instance:clockskew_outlier_offset_seconds:max
          and on (cluster) cluster:clockskew_verdict:code == 2
        for: 20s
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.instance }} is {{ $value | humanizeDuration | reReplaceAll "^-" "" }}
            {{ if gt $value 0.0 }}ahead{{ else }}behind{{ end }}
          description: Its clock is proven over budget against most of its peers, or against the NTP tier.
          runbook: docs/runbook.md#clockskewoutlier

      - alert: ClockSkewNearBudget
        expr: |
          cluster:clockskew_offset_spread_seconds:lower_bound
            > 0.8 * cluster:clockskew_budget_seconds:min
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Clocks are at least {{ $value | humanizeDuration }} apart
          description: The proven spread has used over 80% of the budget for five minutes.
          runbook: docs/runbook.md#clockskewnearbudget

      - alert: ClockSkewExcursion
        expr: |2
            max_over_time(cluster:clockskew_offset_spread_peak_seconds:max[3m])
              > cluster:clockskew_budget_seconds:min
          unless on (cluster)
            max_over_time(ALERTS{alertname="ClockSkewOverBudget", alertstate="firing"}[5m])
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: Clocks were briefly {{ $value | humanizeDuration }} apart
          description: The spread was proven over budget, but not for long enough to page.
          runbook: docs/runbook.md#clockskewexcursion

  # Where an event can also cause a page, `for` lets the page come first and inhibit the alert.
  - name: clockskew.hosts
    interval: 10s
    rules:
      - alert: ClockSkewStampingAhead
        expr: |
          max by (cluster, instance) (clockskew_future_timestamp_seconds{cause="step_back"})
            > on (cluster) group_left () cluster:clockskew_budget_seconds:min
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} still stamps writes {{ $value | humanizeDuration }} ahead"
          description: Its clock stepped back, and running processes keep stamping from the old time. Restart them.
          runbook: docs/runbook.md#clockskewstampingahead

      - alert: ClockSkewBudgetForecast
        expr: min by (cluster, instance) (clockskew_node_time_to_budget_seconds) > 0 < 15 * 60
        for: 10s
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} will be over budget in {{ $value | humanizeDuration }}"
          description: Its clock is drifting away from most of its peers.
          runbook: docs/runbook.md#clockskewbudgetforecast

      - alert: ClockSkewStep
        expr: |
          max by (cluster, instance) (clockskew_clock_last_step_seconds)
          and on (cluster, instance) increase(clockskew_clock_steps_total[5m]) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }} stepped its clock {{ $value | humanizeDuration | reReplaceAll "^-" "" }}
            {{ if gt $value 0.0 }}forward{{ else }}back{{ end }}
          description: The clock was set in the last five minutes. The size is that of the last step.
          runbook: docs/runbook.md#clockskewstep

      - alert: ClockSkewJump
        expr: |
          max by (cluster, instance) (clockskew_node_last_jump_seconds)
          and on (cluster, instance) increase(clockskew_node_jumps_total[5m]) > 0
          and on (cluster, instance)
            abs(clockskew_node_last_jump_seconds)
              > on (cluster) group_left () 0.5 * cluster:clockskew_budget_seconds:min
          unless on (cluster, instance) increase(clockskew_clock_steps_total[6m]) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }} jumped {{ $value | humanizeDuration | reReplaceAll "^-" "" }}
            {{ if gt $value 0.0 }}forward{{ else }}back{{ end }}
          description: It moved against all its peers at once without being set, as a paused VM does.
          runbook: docs/runbook.md#clockskewjump

      - alert: ClockSkewTimeDaemonDown
        expr: min by (cluster, instance) (clockskew_time_daemon_up) == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: Nothing steers the clock of {{ $labels.instance }}
          description: Its time daemon has stopped or lost its sources, so the clock will drift.
          runbook: docs/runbook.md#clockskewtimedaemondown

  # Every host polls the same tier, so these fire once a cluster.
  - name: clockskew.tier
    interval: 30s
    rules:
      - alert: ClockSkewTierSplit
        expr: |
          max by (cluster) (clockskew_ntp_offset_spread_lower_bound_seconds)
            > cluster:clockskew_budget_seconds:min
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: NTP servers are at least {{ $value | humanizeDuration }} apart
          description: Hosts that follow different servers will drift apart by as much.
          runbook: docs/runbook.md#clockskewtiersplit

      - alert: ClockSkewTierUnreachable
        expr: |
          count by (cluster) (
            clockskew_ntp_servers{state="usable"} == 0
            and ignoring (state) sum without (state) (clockskew_ntp_servers) > 0
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No NTP server is usable from {{ $value }} host{{ if gt $value 1.0 }}s{{ end }}
          description: Every configured server is down or unsynchronised.
          runbook: docs/runbook.md#clockskewtierunreachable

      # It takes three servers to outvote a wrong one.
      - alert: ClockSkewTierDegraded
        expr: |
          min by (cluster) (
            clockskew_ntp_servers{state="usable"} > 0 < 3
              < ignoring (state) sum without (state) (clockskew_ntp_servers)
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Only {{ $value }} NTP server{{ if gt $value 1.0 }}s are{{ else }} is{{ end }} usable
          description: The others are down or unsynchronised, and too few remain to outvote a wrong one.
          runbook: docs/runbook.md#clockskewtierdegraded

      - alert: ClockSkewClusterOffTier
        expr: |2
            max by (cluster) (
              clockskew_ntp_cluster_offset_seconds - clockskew_ntp_cluster_offset_error_seconds
            ) > cluster:clockskew_budget_seconds:min
          or
            min by (cluster) (
              clockskew_ntp_cluster_offset_seconds + clockskew_ntp_cluster_offset_error_seconds
            ) < - cluster:clockskew_budget_seconds:min
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            The cluster is at least {{ $value | humanizeDuration | reReplaceAll "^-" "" }}
            {{ if gt $value 0.0 }}ahead of{{ else }}behind{{ end }} the NTP tier
          description: The hosts agree with each other but not with their servers.
          runbook: docs/runbook.md#clockskewclusterofftier

  - name: clockskew.data
    interval: 30s
    rules:
      # Fires for the first 15 minutes, and not again until the table has been clean for a day.
      - alert: ClockSkewFutureDataFound
        expr: |
          max_over_time(table:clockskew_stored_future_timestamp_seconds:max[15m])
          unless max_over_time(table:clockskew_stored_future_timestamp_seconds:max[1d] offset 15m)
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.keyspace }}.{{ $labels.table }}{{ with $labels.database }} in {{ . }}{{ end }}
            holds a timestamp {{ $value | humanizeDuration }} in the future
          description: >-
            {{ if $labels.database }}Readers that page by that column can skip newer rows
            {{- else }}Writes to those cells are lost{{ end }} until then.
            {{- if gt $value 3e10 }} A lead of a thousand years or more suggests a wrong unit.{{ end }}
            After 15 minutes this page becomes a warning.
          runbook: docs/runbook.md#clockskewfuturedatafound

      - alert: ClockSkewFutureDataRemains
        expr: |
          table:clockskew_stored_future_timestamp_seconds:max
          and max_over_time(table:clockskew_stored_future_timestamp_seconds:max[1d] offset 15m)
        # Sampling does not hit the same row in every scan.
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.keyspace }}.{{ $labels.table }}{{ with $labels.database }} in {{ . }}{{ end }}
            still holds a timestamp {{ $value | humanizeDuration }} in the future
          description: >-
            {{ if $labels.database }}Readers that page by that column can skip newer rows
            {{- else }}Writes to those cells are lost{{ end }} until then.
          runbook: docs/runbook.md#clockskewfuturedataremains

      - alert: ClockSkewDatabaseStampingAhead
        expr: |
          max by (cluster, database, node) (clockskew_database_generator_lead_seconds)
            > on (cluster) group_left () cluster:clockskew_budget_seconds:min
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.node }} of {{ $labels.database }} still stamps writes {{ $value | humanizeDuration }} ahead"
          description: The database's timestamp generator leads its own clock after a backward step. Restart the node.
          runbook: docs/runbook.md#clockskewdatabasestampingahead

      - alert: ClockSkewDatabaseClockOff
        expr: |2
            min by (cluster, database, node) (
              clockskew_database_clock_offset_seconds - clockskew_database_clock_offset_error_seconds
            ) > on (cluster) group_left () cluster:clockskew_budget_seconds:min
          or
            max by (cluster, database, node) (
              clockskew_database_clock_offset_seconds + clockskew_database_clock_offset_error_seconds
            ) < on (cluster) group_left () - cluster:clockskew_budget_seconds:min
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.node }} of {{ $labels.database }} is at least
            {{ $value | humanizeDuration | reReplaceAll "^-" "" }}
            {{ if gt $value 0.0 }}ahead{{ else }}behind{{ end }}
          description: Every exporter that queries this database node finds its clock over budget.
          runbook: docs/runbook.md#clockskewdatabaseclockoff

      - alert: ClockSkewDatabaseNodeDown
        expr: max by (cluster, database, node) (clockskew_database_node_up) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The clock of {{ $labels.node }} of {{ $labels.database }} cannot be read
          description: No exporter that queries this database node gets an answer.
          runbook: docs/runbook.md#clockskewdatabasenodedown

      - alert: ClockSkewScanFailing
        expr: min by (cluster, instance, source, database) (clockskew_stored_up) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.source }} scan on {{ $labels.instance }} is failing
          description: Future timestamps in that data go unnoticed.
          runbook: docs/runbook.md#clockskewscanfailing

      - alert: ClockSkewScanStalled
        expr: |
          max by (cluster, instance, source, database) (
            clockskew_stored_scan_age_seconds > 3 * clockskew_stored_scan_interval_seconds
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.source }} scan on {{ $labels.instance }} last finished {{ $value | humanizeDuration }} ago
          description: Future timestamps in that data go unnoticed.
          runbook: docs/runbook.md#clockskewscanstalled

      # An exporter that cannot be scraped has an alert of its own.
      - alert: ClockSkewScanAbsent
        expr: |
          (
            count by (cluster, instance, source, database) (last_over_time(clockskew_stored_up[1h]))
            unless count by (cluster, instance, source, database) (clockskew_stored_up)
          )
          and on (cluster, instance) clockskew_budget_seconds
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} no longer runs its {{ $labels.source }} scan"
          description: The scan has left its configuration in the last hour.
          runbook: docs/runbook.md#clockskewscanabsent

  - name: clockskew.coverage
    interval: 30s
    rules:
      # One near peer is enough to stay quiet, so distant sites alone raise nothing.
      - alert: ClockSkewNodeBlind
        expr: |
          sum by (cluster, instance) (clockskew_peers) > 0
          unless on (cluster, instance) clockskew_peers{state=~"within|over"} > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} can prove nothing about any peer"
          description: Every peer is down, too far away to judge, or an ordinary NTP server.
          runbook: docs/runbook.md#clockskewnodeblind

      # A host that has lost all of several peers is itself the fault, and is blind.
      - alert: ClockSkewPeerDown
        expr: |
          count by (cluster, peer) (
            clockskew_peer_up == 0
            unless on (cluster, instance) (
              clockskew_peers{state="down"} > 1
              unless on (cluster, instance) clockskew_peers{state!="down"} > 0
            )
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.peer }} does not answer probes from {{ $value }} host{{ if gt $value 1.0 }}s{{ end }}"
          description: They cannot measure its clock.
          runbook: docs/runbook.md#clockskewpeerdown

      - alert: ClockSkewNoPeers
        expr: sum by (cluster, instance) (clockskew_peers) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has no peers"
          description: Its peer list is empty or holds only itself, so it measures no skew.
          runbook: docs/runbook.md#clockskewnopeers

      - alert: ClockSkewExporterDown
        expr: max by (cluster, instance) (up{job="clockskew"}) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The exporter on {{ $labels.instance }} cannot be scraped
          description: Its measurements and clock events are missing.
          runbook: docs/runbook.md#clockskewexporterdown

      - alert: ClockSkewExporterAbsent
        expr: |2
            max_over_time(cluster:clockskew_targets:count[1h])
            unless cluster:clockskew_targets:count
          or
            absent(up{job="clockskew"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Prometheus has no exporter to scrape{{ with $labels.cluster }} in {{ . }}{{ end }}
          description: The job "clockskew" is missing, or a cluster has lost all its targets.
          runbook: docs/runbook.md#clockskewexporterabsent

  - name: clockskew.settings
    interval: 1m
    rules:
      - alert: ClockSkewBudgetsDiffer
        expr: max by (cluster) (clockskew_budget_seconds) > min by (cluster) (clockskew_budget_seconds)
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Budgets differ within the cluster, up to {{ $value | humanizeDuration }}
          description: The rules use the lowest, while each exporter votes with its own.
          runbook: docs/runbook.md#clockskewbudgetsdiffer

      - alert: ClockSkewSimulatedOffset
        expr: max by (cluster, instance) (clockskew_simulated_offset_seconds) != 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} still simulates an offset of {{ $value | humanizeDuration }}"
          description: It runs with --simulate-offset, so its readings are not those of its clock.
          runbook: docs/runbook.md#clockskewsimulatedoffset

      - alert: ClockSkewReloadFailed
        expr: min by (cluster, instance) (clockskew_config_last_reload_successful) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} refused its new configuration"
          description: It runs on the old one, and will not start again until the file is fixed.
          runbook: docs/runbook.md#clockskewreloadfailed

      - alert: ClockSkewDiscoveryFailing
        expr: count by (cluster, mechanism, source) (clockskew_discovery_up == 0)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Peer discovery from {{ $labels.source }} fails on {{ $value }} host{{ if gt $value 1.0 }}s{{ end }}
          description: The last good list is in use, so new peers are not probed.
          runbook: docs/runbook.md#clockskewdiscoveryfailing
