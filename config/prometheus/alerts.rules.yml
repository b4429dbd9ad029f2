# Needs recording.rules.yml. Thresholds come from the exporters' own `budget` setting.
# `critical` pages and `warning` does not. docs/runbook.md has an entry for every alert.
#
# To make `runbook_url` lead to your copy of that page, set the external label `clockskew_runbook`
# to its address, or replace the default in this file.

groups:
  - name: clockskew.skew
    # These read only recorded series, so running them often is cheap and shortens the page.
    interval: 5s
    rules:
      # Hosts are named in annotations, never labels, so that the alert keeps its identity while
      # the extremes change. vmalert renders the summary again while the alert is kept firing,
      # and so needs the last suspects. With none, the node that proves most may show a peer.
      # Lost evidence keeps the page open, and never opens it.
      - alert: ClockSkewOverBudget
        expr: |2
            max by (cluster) (cluster:clockskew_offset_spread_seconds:lower_bound)
              > min by (cluster) (cluster:clockskew_budget_seconds:min)
          or
            max by (cluster) (last_over_time(cluster:clockskew_offset_spread_seconds:over_budget[1h]))
            and on (cluster) suspect:clockskew_unsettled_offset_seconds:last
            and on (cluster) ALERTS{alertname="ClockSkewOverBudget", alertstate="firing"}
        for: 10s
        keep_firing_for: 1m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{- $in := printf "{cluster=%q}" $labels.cluster -}}
            {{- with printf "max by (suspect) (suspect:clockskew_unsettled_offset_seconds:last%s)" $in | query | sortByLabel "suspect" -}}
              {{- $it := first . -}}
              {{- if $it.Value -}}
                {{ $it.Labels.suspect }} was {{ $it.Value | humanizeDuration | reReplaceAll "^-" "" }} {{ if gt $it.Value 0.0 }}ahead{{ else }}behind{{ end }}, and
              {{- else -}}
                Clocks were at least {{ $value | humanizeDuration }} apart, and {{ $it.Labels.suspect }}
              {{- end }} has not been measured right since{{ if gt (len .) 1 }} ({{ len . }} hosts in all){{ end -}}
            {{- else -}}
              {{- $now := print "suspect:clockskew_offset_seconds:proven" $in -}}
              {{- $last := printf "last_over_time(%s[2m]) unless on () cluster:clockskew_verdict:code%s == 2" $now $in -}}
              {{- $suspects := printf "max by (suspect, against) (%s or on () (%s))" $now $last | query -}}
              {{- range $i, $it := sortByLabel "suspect" $suspects -}}
                {{- if lt $i 3 -}}
                  {{- if $i }}, {{ end }}{{ .Labels.suspect }} is {{ if .Labels.against }}at least {{ end -}}
                  {{ .Value | humanizeDuration | reReplaceAll "^-" "" }} {{ if gt .Value 0.0 }}ahead{{ else }}behind{{ end -}}
                  {{ with .Labels.against }}{{ if gt $it.Value 0.0 }} of{{ end }} {{ . }}{{ end -}}
                {{- else if eq $i 3 }} ({{ len $suspects }} {{ if not .Labels.against }}outliers {{ end }}in all){{ end -}}
              {{- else -}}
                {{- $pair := "" -}}
                {{- range printf "topk(1, clockskew_offset_spread_lower_bound_seconds%s)" $in | query -}}
                  {{- $at := printf "{cluster=%q,instance=%q}" $labels.cluster .Labels.instance -}}
                  {{- $pair = printf "topk(1, abs(clockskew_relative_skew_seconds%s) - clockskew_relative_skew_error_seconds%s > 0.9 * %g)" $at $at $value | query -}}
                {{- end -}}
                {{- with $pair }}{{ (first .).Labels.peer }} and {{ (first .).Labels.instance }}{{ else }}Clocks{{ end }} are at least {{ $value | humanizeDuration }} apart
              {{- end -}}
            {{- end -}}
          description: >-
            {{- $in := printf "{cluster=%q}" $labels.cluster -}}
            {{- $lost := print "suspect:clockskew_unsettled_offset_seconds:last" $in | query -}}
            Clocks {{ if $lost }}were last{{ else }}are{{ end }} proven at least {{ $value | humanizeDuration }} apart, against a budget of
            {{ range printf "min(cluster:clockskew_budget_seconds:min%s)" $in | query }}{{ .Value | humanizeDuration }}{{ end }}.
            A later write can lose to an earlier one.
            {{- if $lost }}
            The evidence is lost, which is not recovery. This page stays open until the host is measured right
            or has left the peer list, for an hour at most.
            {{- end }}
            {{- range printf "topk(3, max by (instance, cause, source) (clockskew_likely_cause_info%s))" $in | query | sortByLabel "instance" }}
            Likely cause on {{ .Labels.instance }}:
              {{- if eq .Labels.cause "daemon_dead" }} its time daemon has stopped correcting it
              {{- else if eq .Labels.cause "stepped" }} its clock was stepped
              {{- else if eq .Labels.cause "paused" }} it was paused, as a VM is
              {{- else if eq .Labels.cause "other_server" }} it follows {{ .Labels.source }}, and its peers keep the time of other servers
              {{- else if eq .Labels.cause "server_wrong" }} its server {{ .Labels.source }} is wrong
              {{- else if eq .Labels.cause "slewing" }} it is still slewing back
              {{- else }} {{ .Labels.cause }}{{ end }}.
              {{- range printf "ceil(max(clockskew_recovery_seconds{cluster=%q,instance=%q}))" $labels.cluster .Labels.instance | query }} It should be within budget in {{ .Value | humanizeDuration }}.{{ end -}}
            {{- end }}
            {{- range printf "topk(1, instance:clockskew_simulated_offset_seconds:max%s)" $in | query }}
            This may be a drill: {{ .Labels.instance }} runs with --simulate-offset.
            {{- end }}
          runbook: docs/runbook.md#clockskewoverbudget
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewoverbudget'

      # Always starts after ClockSkewOverBudget, which has named the host and inhibits this alert.
      # It carries `instance`, for routing and automation.
      - alert: ClockSkewOutlier
        expr: |
          max by (cluster, instance) (instance:clockskew_outlier_offset_seconds:max)
          and on (cluster) cluster:clockskew_verdict:code == 2
          and on (cluster) ALERTS{alertname="ClockSkewOverBudget", alertstate="firing"}
        for: 10s
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.instance }} is {{ $value | humanizeDuration | reReplaceAll "^-" "" }}
            {{ if gt $value 0.0 }}ahead{{ else }}behind{{ end }}
          description: Its clock is proven over budget against most of its peers, or against the NTP tier.
          runbook: docs/runbook.md#clockskewoutlier
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewoutlier'

      # Zones that move together are polled and scraped up to 26 s apart, so the finding must be
      # older than that. `for` would start again whenever an ageing reading blurs it. After a
      # proven skew has gone, the tier's slower news must not page again. The page stays open
      # while the zone has targets and cannot be compared.
      - alert: ClockSkewZoneOffTier
        expr: |
          (
              max by (cluster, clock_zone) (cluster_zone:clockskew_off_tier_seconds:proven)
              and on (cluster, clock_zone) last_over_time(cluster_zone:clockskew_off_tier_seconds:proven[1m] offset 30s)
            or
              max by (cluster, clock_zone) (last_over_time(cluster_zone:clockskew_off_tier_seconds:proven[1h]))
              and on (cluster, clock_zone) ALERTS{alertname="ClockSkewZoneOffTier", alertstate="firing"}
              and on (cluster, clock_zone) cluster_zone:clockskew_targets:count
              unless on (cluster, clock_zone) (
                cluster_zone:clockskew_tier_offset_seconds:lower_bound and on (cluster)
                  count by (cluster) (group by (cluster, clock_zone) (cluster_zone:clockskew_tier_offset_seconds:lower_bound)) > 1
              )
          )
          unless on (cluster) cluster_page:clockskew_due:info{page="ClockSkewOverBudget"}
          unless on (cluster) (
              max_over_time(ALERTS{alertname="ClockSkewOverBudget", alertstate="firing"}[3m])
            unless on (cluster)
              max by (cluster) (cluster:clockskew_offset_spread_seconds:lower_bound)
                > min by (cluster) (cluster:clockskew_budget_seconds:min)
          )
        keep_firing_for: 30s
        labels:
          severity: critical
        annotations:
          summary: >-
            Zone {{ $labels.clock_zone }} is at least {{ $value | humanizeDuration | reReplaceAll "^-" "" }}
            {{ if gt $value 0.0 }}ahead of{{ else }}behind{{ end }} its NTP servers
          description: >-
            If each zone's servers are as good as they claim, it is over budget against another zone.
            {{- if not (printf "cluster_zone:clockskew_off_tier_seconds:proven{cluster=%q,clock_zone=%q}" $labels.cluster $labels.clock_zone | query) }}
            That was its last reading. The evidence is lost, so this page stays open until there is more, for an hour at most.
            {{- end }}
          runbook: docs/runbook.md#clockskewzoneofftier
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewzoneofftier'

      - alert: ClockSkewNearBudget
        expr: |
          max by (cluster) (cluster:clockskew_offset_spread_seconds:lower_bound)
            > 0.8 * min by (cluster) (cluster:clockskew_budget_seconds:min)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Clocks are at least {{ $value | humanizeDuration }} apart
          description: The proven spread has used over 80% of the budget for five minutes.
          runbook: docs/runbook.md#clockskewnearbudget
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewnearbudget'

      # A brief one has left the peak by the time that this fires, and a host that has gone silent
      # since may have taken the proof with it.
      - alert: ClockSkewExcursion
        expr: |2
            max by (cluster) (max_over_time(cluster:clockskew_offset_spread_peak_seconds:max[3m]))
              > min by (cluster) (cluster:clockskew_budget_seconds:min)
          unless on (cluster)
            max_over_time(ALERTS{alertname="ClockSkewOverBudget", alertstate="firing"}[5m])
          unless on (cluster)
            max by (cluster) (cluster:clockskew_offset_spread_seconds:lower_bound)
              > min by (cluster) (cluster:clockskew_budget_seconds:min)
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{- $in := printf "cluster=%q" $labels.cluster -}}
            {{- $over := printf "max(cluster:clockskew_offset_spread_peak_seconds:max{%s}) > min(cluster:clockskew_budget_seconds:min{%s})" $in $in -}}
            {{- $down := printf `(up{job="clockskew",%s} == 0 unless up{job="clockskew",%s} offset 5m == 0)` $in $in -}}
            {{- $mute := printf "(clockskew_peer_down_info{%s} unless on (peer) clockskew_peer_down_info{%s} offset 5m)" $in $in -}}
            {{- if printf "%s or count_over_time((%s)[15m:30s]) > 4" $over $over | query -}}
              Clocks keep going over budget, up to {{ $value | humanizeDuration }} apart
            {{- else -}}
              {{- with printf "topk(1, %s or on () %s)" $down $mute | query -}}
                Clocks were {{ $value | humanizeDuration }} apart, and {{ or (first .).Labels.peer (first .).Labels.instance }} has gone silent
              {{- else -}}
                Clocks were briefly {{ $value | humanizeDuration }} apart
              {{- end -}}
            {{- end -}}
          description: The spread was proven over budget, but not for long enough to page.
          runbook: docs/runbook.md#clockskewexcursion
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewexcursion'

      # Wander can look like drift for half a minute. At 50 ppm a 5 ms budget lasts 100 s.
      - alert: ClockSkewBudgetForecast
        expr: min by (cluster, instance) (clockskew_node_time_to_budget_seconds) > 0 < 15 * 60
        for: 40s
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} will be over budget in {{ $value | humanizeDuration }}"
          description: Its clock is drifting away from most of its peers.
          runbook: docs/runbook.md#clockskewbudgetforecast
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewbudgetforecast'

  # Alertmanager does not notify when only an alert's text changes, so news during an open
  # ClockSkewOverBudget takes an alert of its own.
  - name: clockskew.news
    interval: 10s
    rules:
      # As for the page, one scrape is not enough, and lost evidence is not recovery.
      - alert: ClockSkewSecondFault
        expr: |
          max by (cluster, instance) (
              instance:clockskew_outlier_offset_seconds:max
              unless on (cluster, instance) instance:clockskew_paged_outlier:info
              unless on (cluster, instance) count_over_time(clockskew_node_outlier_offset_seconds[150s]) == 1
            or on (cluster, instance)
              last_over_time(instance:clockskew_outlier_offset_seconds:max[1h])
              and on (cluster, instance) ALERTS{alertname="ClockSkewSecondFault", alertstate="firing"}
              and on (cluster, instance) (instance:clockskew_outlier_offset_seconds:max or instance:clockskew_unsettled:info)
          )
          and on (cluster) ALERTS{alertname="ClockSkewOverBudget", alertstate="firing"}
        for: 10s
        keep_firing_for: 1m
        labels:
          severity: critical
          fault: host
        annotations:
          summary: >-
            {{ $labels.instance }} is now {{ $value | humanizeDuration | reReplaceAll "^-" "" }}
            {{ if gt $value 0.0 }}ahead{{ else }}behind{{ end }}
          description: >-
            {{- $in := printf "{cluster=%q,instance=%q}" $labels.cluster $labels.instance -}}
            The page that was already open did not name this host.
            {{- range printf "topk(3, max by (instance, cause, source) (clockskew_likely_cause_info%s))" $in | query | sortByLabel "instance" }}
            Likely cause on {{ .Labels.instance }}:
              {{- if eq .Labels.cause "daemon_dead" }} its time daemon has stopped correcting it
              {{- else if eq .Labels.cause "stepped" }} its clock was stepped
              {{- else if eq .Labels.cause "paused" }} it was paused, as a VM is
              {{- else if eq .Labels.cause "other_server" }} it follows {{ .Labels.source }}, and its peers keep the time of other servers
              {{- else if eq .Labels.cause "server_wrong" }} its server {{ .Labels.source }} is wrong
              {{- else if eq .Labels.cause "slewing" }} it is still slewing back
              {{- else }} {{ .Labels.cause }}{{ end }}.
              {{- range printf "ceil(max(clockskew_recovery_seconds{cluster=%q,instance=%q}))" $labels.cluster .Labels.instance | query }} It should be within budget in {{ .Value | humanizeDuration }}.{{ end -}}
            {{- end }}
          runbook: docs/runbook.md#clockskewsecondfault
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewsecondfault'

      # With the first host silent, too few voters may be left to name the second.
      - alert: ClockSkewSecondFault
        expr: |
          max by (cluster) (cluster:clockskew_offset_spread_seconds:over_budget)
          and on (cluster) (
              last_over_time(suspect:clockskew_unsettled_offset_seconds:last[1m]) != 0
              and on (cluster) ALERTS{alertname="ClockSkewOverBudget", alertstate="firing"} offset 1m
              and on (cluster) (
                  peer:clockskew_fell_silent:info
                or
                  max by (cluster) (cluster:clockskew_targets:count) > max by (cluster) (cluster:clockskew_exporters:count)
              )
              unless on (cluster) instance:clockskew_outlier_offset_seconds:max
            or
              ALERTS{alertname="ClockSkewSecondFault", fault="unnamed", alertstate="firing"}
          )
          and on (cluster) ALERTS{alertname="ClockSkewOverBudget", alertstate="firing"}
        for: 10s
        keep_firing_for: 1m
        labels:
          severity: critical
          fault: unnamed
        annotations:
          summary: Other clocks are now at least {{ $value | humanizeDuration }} apart
          description: The host that the open page named is still silent, and the vote names nobody else.
          runbook: docs/runbook.md#clockskewsecondfault
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewsecondfault'

      # The page inhibits ClockSkewZoneOffTier. One that begins three minutes into a page for a host is news.
      - alert: ClockSkewSecondFault
        expr: |
          group by (cluster, clock_zone) (ALERTS{alertname="ClockSkewZoneOffTier", alertstate="firing"})
          and on (cluster, clock_zone) (
              ALERTS{alertname="ClockSkewZoneOffTier", alertstate="firing"}
              and on (cluster) instance:clockskew_paged_outlier:info
              and on (cluster) ALERTS{alertname="ClockSkewOverBudget", alertstate="firing"} offset 3m
              unless on (cluster, clock_zone) last_over_time(ALERTS{alertname="ClockSkewZoneOffTier"}[3m] offset 1m)
            or
              ALERTS{alertname="ClockSkewSecondFault", alertstate="firing"}
          )
          and on (cluster) ALERTS{alertname="ClockSkewOverBudget", alertstate="firing"}
        labels:
          severity: critical
          fault: zone
        annotations:
          summary: Zone {{ $labels.clock_zone }} is now off its NTP servers
          description: The page that was already open is for a single host.
          runbook: docs/runbook.md#clockskewsecondfault
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewsecondfault'

      # Each power of five is a new value of `factor`, and so a new notification.
      - alert: ClockSkewMuchWorse
        expr: |
          count_values by (cluster) ("factor",
            5 ^ floor(ln(max by (cluster) (cluster:clockskew_paged_spread_growth:ratio) >= 5) / scalar(ln(vector(5))))
          )
        labels:
          severity: critical
        annotations:
          summary: >-
            {{- $in := printf "{cluster=%q}" $labels.cluster -}}
            {{- $first := printf "max(cluster:clockskew_paged_spread_seconds:first%s)" $in -}}
            The skew has grown
            {{- range query $first }} from {{ .Value | humanizeDuration }}{{ end -}}
            {{- range printf "%s * max(cluster:clockskew_paged_spread_growth:ratio%s)" $first $in | query }} to {{ .Value | humanizeDuration }}{{ end -}}
            {{- range printf "topk(1, abs(instance:clockskew_outlier_offset_seconds:max%s))" $in | query }}, and {{ .Labels.instance }} is furthest off{{ end -}}
          description: The proven spread has reached over {{ $labels.factor }} times that of the page which is already open.
          runbook: docs/runbook.md#clockskewmuchworse
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewmuchworse'

  # Where an event can also cause a page, the alert waits until the page can inhibit it.
  - name: clockskew.hosts
    interval: 30s
    rules:
      - alert: ClockSkewStampingAhead
        expr: |
          max by (cluster, instance) (clockskew_future_timestamp_seconds{cause="step_back"})
            > on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min)
          unless on (cluster) cluster_page:clockskew_due:info
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} still stamps writes {{ $value | humanizeDuration }} ahead"
          description: Its clock stepped back, and running processes keep stamping from the old time. Restart them.
          runbook: docs/runbook.md#clockskewstampingahead
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewstampingahead'

      # Any change of the counter. VictoriaMetrics's `increase` also counts a new series' first value.
      - record: instance:clockskew_stepped:info
        expr: group by (cluster, instance) (stddev_over_time(clockskew_clock_steps_total[5m]) > 0)

      - alert: ClockSkewStep
        expr: |
          max by (cluster, instance) (clockskew_clock_last_step_seconds)
          and on (cluster, instance) instance:clockskew_stepped:info
          unless on (cluster) cluster_page:clockskew_due:info
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }} stepped its clock {{ $value | humanizeDuration | reReplaceAll "^-" "" }}
            {{ if gt $value 0.0 }}forward{{ else }}back{{ end }}
          description: The clock was set in the last five minutes. The size is that of the last step.
          runbook: docs/runbook.md#clockskewstep
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewstep'

      - alert: ClockSkewJump
        expr: |
          max by (cluster, instance) (clockskew_node_last_jump_seconds)
          and on (cluster, instance) stddev_over_time(clockskew_node_jumps_total[5m]) > 0
          and on (cluster, instance)
            abs(clockskew_node_last_jump_seconds)
              > on (cluster) group_left () 0.5 * min by (cluster) (cluster:clockskew_budget_seconds:min)
          unless on (cluster, instance) last_over_time(instance:clockskew_stepped:info[70s])
          unless on (cluster) cluster_page:clockskew_due:info
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }} jumped {{ $value | humanizeDuration | reReplaceAll "^-" "" }}
            {{ if gt $value 0.0 }}forward{{ else }}back{{ end }}
          description: It moved against all its peers at once without being set, as a paused VM does.
          runbook: docs/runbook.md#clockskewjump
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewjump'

      - alert: ClockSkewTimeDaemonDown
        expr: min by (cluster, instance) (clockskew_time_daemon_up) == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: Nothing steers the clock of {{ $labels.instance }}
          description: Its time daemon has stopped or lost its sources, so the clock will drift.
          runbook: docs/runbook.md#clockskewtimedaemondown
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewtimedaemondown'

  # Every host polls the same tier, so these fire once a cluster.
  - name: clockskew.tier
    interval: 150s
    rules:
      - alert: ClockSkewTierSplit
        expr: |
          max by (cluster) (clockskew_ntp_offset_spread_lower_bound_seconds)
            > min by (cluster) (cluster:clockskew_budget_seconds:min)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: NTP servers are at least {{ $value | humanizeDuration }} apart
          description: Hosts that follow different servers will drift apart by as much.
          runbook: docs/runbook.md#clockskewtiersplit
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewtiersplit'

      - alert: ClockSkewTierUnreachable
        expr: |
          count by (cluster) (group by (cluster, instance) (
            clockskew_ntp_servers{state="usable"} == 0
            and on (cluster, instance) clockskew_ntp_servers{state!="usable"} > 0
          ))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No NTP server is usable from {{ $value }} host{{ if gt $value 1.0 }}s{{ end }}
          description: Every configured server is down or unsynchronised.
          runbook: docs/runbook.md#clockskewtierunreachable
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewtierunreachable'

      # It takes three servers to outvote a wrong one.
      - alert: ClockSkewTierDegraded
        expr: |
          min by (cluster) (
            clockskew_ntp_servers{state="usable"} > 0 < 3
            and on (cluster, instance) clockskew_ntp_servers{state!="usable"} > 0
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Only {{ $value }} NTP server{{ if gt $value 1.0 }}s are{{ else }} is{{ end }} usable
          description: The others are down or unsynchronised, and too few remain to outvote a wrong one.
          runbook: docs/runbook.md#clockskewtierdegraded
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewtierdegraded'

      # The sharpest host gives each end, as for a zone. No host and no zone may contradict it.
      - alert: ClockSkewClusterOffTier
        expr: |2
            max by (cluster) (clockskew_ntp_cluster_offset_seconds - clockskew_ntp_cluster_offset_error_seconds)
              > min by (cluster) (cluster:clockskew_budget_seconds:min)
            and
              min by (cluster) (clockskew_ntp_cluster_offset_seconds + clockskew_ntp_cluster_offset_error_seconds)
                > min by (cluster) (cluster:clockskew_budget_seconds:min)
            unless on (cluster)
              max_over_time(cluster_zone:clockskew_tier_offset_seconds:lower_bound[2m])
                <= on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min)
          or
            min by (cluster) (clockskew_ntp_cluster_offset_seconds + clockskew_ntp_cluster_offset_error_seconds)
              < - min by (cluster) (cluster:clockskew_budget_seconds:min)
            and
              max by (cluster) (clockskew_ntp_cluster_offset_seconds - clockskew_ntp_cluster_offset_error_seconds)
                < - min by (cluster) (cluster:clockskew_budget_seconds:min)
            unless on (cluster)
              min_over_time(cluster_zone:clockskew_tier_offset_seconds:upper_bound[2m])
                >= on (cluster) group_left () - min by (cluster) (cluster:clockskew_budget_seconds:min)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            The cluster is at least {{ $value | humanizeDuration | reReplaceAll "^-" "" }}
            {{ if gt $value 0.0 }}ahead of{{ else }}behind{{ end }} the NTP tier
          description: The hosts agree with each other but not with their servers.
          runbook: docs/runbook.md#clockskewclusterofftier
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewclusterofftier'

  - name: clockskew.zones
    interval: 30s
    rules:
      # Half the round trip plus or minus the skew is how long one direction seems to take. A queue
      # can only lengthen that, while a shift shortens one direction and leaves the round trip. So
      # the hour's shortest directions fall short of its shortest round trip by the shift. A
      # round trip that is longer now, or was for ten minutes, may be another route.
      - alert: ClockSkewZoneShift
        expr: |
          min by (cluster, clock_zone, peer_zone) (
                min_over_time(zone_pair:clockskew_round_trip_seconds:median[1h:30s])
              - min_over_time((
                  zone_pair:clockskew_round_trip_seconds:median / 2 + max_over_time(zone_pair:clockskew_skew_seconds:median[70s])
                )[1h:30s])
              - min_over_time((
                  zone_pair:clockskew_round_trip_seconds:median / 2 - min_over_time(zone_pair:clockskew_skew_seconds:median[70s])
                )[1h:30s])
              > on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min)
            unless
                min_over_time(zone_pair:clockskew_round_trip_seconds:median[70s])
              - min_over_time(zone_pair:clockskew_round_trip_seconds:median[62m])
              > on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min)
            unless
                max_over_time(min_over_time(zone_pair:clockskew_round_trip_seconds:median[10m])[62m:30s])
              - min_over_time(zone_pair:clockskew_round_trip_seconds:median[62m])
              > on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min)
          )
          unless on (cluster) cluster_page:clockskew_due:info
          unless on (cluster)
            max_over_time(ALERTS{alertname=~"ClockSkew(OverBudget|ZoneOffTier)", alertstate="firing"}[65m])
        for: 30s
        labels:
          severity: warning
        annotations:
          summary: >-
            Zones {{ $labels.clock_zone }} and {{ $labels.peer_zone }} have moved
            {{ $value | humanizeDuration }} against each other
          description: The round trip has stayed the same. A zone may be following wrong servers, or a route has changed.
          runbook: docs/runbook.md#clockskewzoneshift
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewzoneshift'

  # A table whose name is not known has its id as `table`, and no `keyspace`.
  - name: clockskew.writes
    interval: 5s
    rules:
      # Outlasts ClockSkewFutureDataFound, which it inhibits.
      - alert: ClockSkewWritesLost
        expr: max by (cluster, keyspace, table) (max_over_time(table:clockskew_writes_shadowed:increase2m[15m]))
        labels:
          severity: critical
        annotations:
          summary: >-
            {{- $in := printf "{cluster=%q,keyspace=%q,table=%q}" $labels.cluster $labels.keyspace $labels.table -}}
            {{ with $labels.keyspace }}{{ . }}.{{ end }}{{ $labels.table }} lost writes to a writer that is
            {{ range printf "max(max_over_time(table:clockskew_write_lead_peak_seconds:max%s[17m]))" $in | query -}}
            {{ .Value | humanizeDuration }} {{ end }}ahead
          description: >-
            At least {{ printf "%.0f" $value }} write{{ if gt $value 1.0 }}s were{{ else }} was{{ end }} acknowledged and lost,
            because an earlier write to the same cell was stamped in the future.
            The status page of a replica lists the partitions.
          runbook: docs/runbook.md#clockskewwriteslost
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewwriteslost'

      # One blip touches two scrapes at most. Once it fires, any future write keeps it firing. It
      # does not start on writes that a page for a clock has already explained, nor in the first
      # 15 minutes of another table's losses, which are likely to be the same writer's.
      - alert: ClockSkewWriterAhead
        expr: |
          max by (cluster, keyspace, table) (
              table:clockskew_writes_future:changes5m >= 3
                unless on (cluster) (instance:clockskew_offset_spread_seconds:widest or cluster_page:clockskew_due:info)
                unless on (cluster) max_over_time(
                  ALERTS{alertname=~"ClockSkew(OverBudget|ZoneOffTier|StampingAhead)", alertstate="firing"}[5m]
                )
                unless on (cluster, keyspace, table) (
                  table:clockskew_writes_future:changes5m
                  and on (cluster) (
                    ALERTS{alertname="ClockSkewWritesLost"} unless ALERTS{alertname="ClockSkewWritesLost"} offset 15m
                  )
                  unless on (cluster, keyspace, table) ALERTS{alertname="ClockSkewWritesLost"}
                )
            or
              table:clockskew_writes_future:changes5m
                and on (cluster, keyspace, table) ALERTS{alertname="ClockSkewWriterAhead", alertstate="firing"}
          )
        labels:
          severity: critical
        annotations:
          summary: >-
            {{- $in := printf "{cluster=%q,keyspace=%q,table=%q}" $labels.cluster $labels.keyspace $labels.table -}}
            A writer to {{ with $labels.keyspace }}{{ . }}.{{ end }}{{ $labels.table }} is
            {{ range printf "max(max_over_time(table:clockskew_write_lead_peak_seconds:max%s[5m]))" $in | query -}}
            {{ .Value | humanizeDuration }} {{ end }}ahead
          description: >-
            Writes keep arriving with timestamps in the future, and any later write to their cells is lost
            until then. Look for a client that runs no exporter.
          runbook: docs/runbook.md#clockskewwriterahead
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewwriterahead'

  - name: clockskew.data
    interval: 30s
    rules:
      # Fires for the first 15 minutes, and not again until the table has been clean for a day.
      - alert: ClockSkewFutureDataFound
        expr: |
          max by (cluster, database, keyspace, table) (max_over_time(table:clockskew_stored_future_timestamp_seconds:max[15m]))
          unless on (cluster, database, keyspace, table)
            max_over_time(table:clockskew_stored_future_timestamp_seconds:max[1d] offset 15m)
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ with $labels.keyspace }}{{ . }}.{{ end }}{{ $labels.table }}{{ with $labels.database }} in {{ . }}{{ end }}
            holds a timestamp {{ $value | humanizeDuration }} in the future
          description: >-
            {{ if $labels.database }}Readers that page by that column can skip newer rows
            {{- else }}Writes to those cells are lost{{ end }} until then.
            {{- if gt $value 3e10 }} A lead of a thousand years or more suggests a wrong unit.{{ end }}
            After 15 minutes this page becomes a warning.
          runbook: docs/runbook.md#clockskewfuturedatafound
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewfuturedatafound'

      - alert: ClockSkewFutureDataRemains
        expr: |
          max by (cluster, database, keyspace, table) (table:clockskew_stored_future_timestamp_seconds:max)
          and on (cluster, database, keyspace, table)
            max_over_time(table:clockskew_stored_future_timestamp_seconds:max[1d] offset 15m)
        # Sampling does not hit the same row in every scan.
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ with $labels.keyspace }}{{ . }}.{{ end }}{{ $labels.table }}{{ with $labels.database }} in {{ . }}{{ end }}
            still holds a timestamp {{ $value | humanizeDuration }} in the future
          description: >-
            {{ if $labels.database }}Readers that page by that column can skip newer rows
            {{- else }}Writes to those cells are lost{{ end }} until then.
          runbook: docs/runbook.md#clockskewfuturedataremains
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewfuturedataremains'

      # `now()` has a generator of its own, so this proves the step and not the stamps.
      - alert: ClockSkewDatabaseStampingAhead
        expr: |
          max by (cluster, database, node) (clockskew_database_generator_lead_seconds)
            > on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.node }} of {{ $labels.database }} may still stamp writes {{ $value | humanizeDuration }} ahead"
          description: Its clock stepped back while it ran. Writes that the node stamps itself may carry the old time until it is restarted.
          runbook: docs/runbook.md#clockskewdatabasestampingahead
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewdatabasestampingahead'

      - alert: ClockSkewDatabaseClockOff
        expr: |2
            min by (cluster, database, node) (
              clockskew_database_clock_offset_seconds - clockskew_database_clock_offset_error_seconds
            ) > on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min)
          or
            max by (cluster, database, node) (
              clockskew_database_clock_offset_seconds + clockskew_database_clock_offset_error_seconds
            ) < on (cluster) group_left () - min by (cluster) (cluster:clockskew_budget_seconds:min)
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
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewdatabaseclockoff'

  - name: clockskew.coverage
    interval: 150s
    rules:
      # One near peer is enough to stay quiet, and so is being ordered against another zone.
      - alert: ClockSkewNodeBlind
        expr: |
          max by (cluster, instance) (clockskew_peers{state=~"unknown|down"} > 0)
          unless on (cluster, instance) clockskew_peers{state=~"within|over"} > 0
          unless on (cluster, instance) clockskew_order_margin_seconds > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} can prove nothing about any peer"
          description: Every peer is down, too far away to judge, or an ordinary NTP server.
          runbook: docs/runbook.md#clockskewnodeblind
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewnodeblind'

      # A host that has lost all of several peers is itself the fault, and is blind.
      - alert: ClockSkewPeerDown
        expr: |
          count by (cluster, peer) (
            group by (cluster, instance, peer) (clockskew_peer_up == 0)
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
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewpeerdown'

      - alert: ClockSkewPeerSeveralClocks
        expr: |
          count by (cluster, peer) (
            group by (cluster, instance, peer) (clockskew_peer_doubt_info{reason="several_clocks"})
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.peer }} answers from several clocks"
          description: It is a load balancer or a shared address, and can never be proven within budget.
          runbook: docs/runbook.md#clockskewpeerseveralclocks
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewpeerseveralclocks'

      # Every exporter counts the clients that it can see, and most clients connect to every node.
      - alert: ClockSkewUnwatchedClients
        expr: max by (cluster, database) (clockskew_unwatched_clients > 0)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            Nothing watches the clock of {{ printf "%.0f" $value }} client{{ if gt $value 1.0 }}s{{ end }}
            of {{ $labels.database }}
          description: Drivers stamp writes from their own host's clock. A database host's status page lists the addresses.
          runbook: docs/runbook.md#clockskewunwatchedclients
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewunwatchedclients'

      # A backlog is normal at each start, and so are undecoded entries without a schema.
      - alert: ClockSkewCommitLogMissed
        expr: |
          group by (cluster, instance, reason) (
              clockskew_commit_log_missed_total{reason!~"backlog|undecoded"}
            > clockskew_commit_log_missed_total{reason!~"backlog|undecoded"} offset 10m
          )
        for: 15m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} keeps missing writes in the commit log ({{ $labels.reason }})"
          description: Future timestamps and lost writes among them go unnoticed.
          runbook: docs/runbook.md#clockskewcommitlogmissed
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewcommitlogmissed'

      - alert: ClockSkewDatabaseNodeDown
        expr: max by (cluster, database, node) (clockskew_database_node_up) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The clock of {{ $labels.node }} of {{ $labels.database }} cannot be read
          description: No exporter that queries this database node gets an answer.
          runbook: docs/runbook.md#clockskewdatabasenodedown
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewdatabasenodedown'

      - alert: ClockSkewScanFailing
        expr: min by (cluster, instance, source, database) (clockskew_stored_up) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ if eq $labels.source "commitlog" }}The commit log on {{ $labels.instance }} cannot be followed
            {{- else }}The {{ $labels.source }} scan on {{ $labels.instance }} is failing{{ end }}
          description: Future timestamps {{ if eq $labels.source "commitlog" }}and lost writes {{ end }}in that data go unnoticed.
          runbook: docs/runbook.md#clockskewscanfailing
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewscanfailing'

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
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewscanstalled'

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
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewscanabsent'

      - alert: ClockSkewNoPeers
        expr: sum by (cluster, instance) (clockskew_peers) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has no peers"
          description: Its peer list is empty or holds only itself, so it measures no skew.
          runbook: docs/runbook.md#clockskewnopeers
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewnopeers'

      - alert: ClockSkewExporterDown
        expr: max by (cluster, instance) (up{job="clockskew"}) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The exporter on {{ $labels.instance }} cannot be scraped
          description: Its measurements and clock events are missing.
          runbook: docs/runbook.md#clockskewexporterdown
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewexporterdown'

      - alert: ClockSkewExporterAbsent
        expr: |2
            max by (cluster) (max_over_time(cluster:clockskew_targets:count[1h]))
            unless on (cluster) cluster:clockskew_targets:count
          or
            absent(up{job="clockskew"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Prometheus has no exporter to scrape{{ with $labels.cluster }} in {{ . }}{{ end }}
          description: The job "clockskew" is missing, or a cluster has lost all its targets.
          runbook: docs/runbook.md#clockskewexporterabsent
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewexporterabsent'

  - name: clockskew.settings
    interval: 150s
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
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewbudgetsdiffer'

      - alert: ClockSkewSimulatedOffset
        expr: max by (cluster, instance) (clockskew_simulated_offset_seconds) != 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} still simulates an offset of {{ $value | humanizeDuration }}"
          description: It runs with --simulate-offset, so its readings are not those of its clock.
          runbook: docs/runbook.md#clockskewsimulatedoffset
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewsimulatedoffset'

      - alert: ClockSkewReloadFailed
        expr: min by (cluster, instance) (clockskew_config_last_reload_successful) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} refused its new configuration"
          description: It runs on the old one, and will not start again until the file is fixed.
          runbook: docs/runbook.md#clockskewreloadfailed
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewreloadfailed'

      - alert: ClockSkewExporterPanicked
        expr: max by (cluster, instance) (clockskew_panics_total > 0)
        labels:
          severity: warning
        annotations:
          summary: A part of the exporter on {{ $labels.instance }} has panicked
          description: That is a bug. The part was restarted, and the log says where it failed.
          runbook: docs/runbook.md#clockskewexporterpanicked
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewexporterpanicked'

      - alert: ClockSkewDiscoveryFailing
        expr: |
          count by (cluster, mechanism, source) (
            group by (cluster, instance, mechanism, source) (clockskew_discovery_up == 0)
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Peer discovery from {{ $labels.source }} fails on {{ $value }} host{{ if gt $value 1.0 }}s{{ end }}
          description: The last good list is in use, so new peers are not probed.
          runbook: docs/runbook.md#clockskewdiscoveryfailing
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewdiscoveryfailing'
