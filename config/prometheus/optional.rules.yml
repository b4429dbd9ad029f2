# Headroom against the other things that skew breaks. Needs recording.rules.yml.
# Set each limit, in seconds, to your own, and delete the rules that do not apply.
# 1 means that no skew is proven, and 0 that the limit is reached.

groups:
  - name: clockskew.limits
    interval: 2m
    rules:
      # With `internode_timeout` on, Cassandra drops a message whose sender's timestamp is older
      # than the request's timeout. `write_request_timeout` is 2 s by default.
      - record: cluster_limit:clockskew_headroom:ratio
        expr: 1 - max by (cluster) (cluster:clockskew_offset_spread_seconds:lower_bound) / 2
        labels:
          limit: cassandra_internode_timeout

      # The largest offset that a hybrid logical clock tolerates, such as CockroachDB's
      # `--max-offset`, which is 500 ms by default.
      - record: cluster_limit:clockskew_headroom:ratio
        expr: 1 - max by (cluster) (cluster:clockskew_offset_spread_seconds:lower_bound) / 0.5
        labels:
          limit: hlc_max_offset

      # For leases that expire at a wall-clock time: how long before that time the holder stops.
      - record: cluster_limit:clockskew_headroom:ratio
        expr: 1 - max by (cluster) (cluster:clockskew_offset_spread_seconds:lower_bound) / 1
        labels:
          limit: lease_margin

      # AWS judges a signed request by its own clock, so this is the worst host's distance from
      # the NTP tier. Taking its closest server keeps one wrong server from counting. Without
      # the series of each server, it is the way from the host to the median and on to the tier.
      - record: cluster_limit:clockskew_headroom:ratio
        expr: |
          1 - clamp_min(max by (cluster) (
              min by (cluster, instance) (abs(clockskew_ntp_offset_seconds) - clockskew_ntp_offset_error_seconds)
            or on (cluster, instance)
              abs(clockskew_node_offset_seconds + clockskew_ntp_cluster_offset_seconds)
                - clockskew_node_offset_error_seconds - clockskew_ntp_cluster_offset_error_seconds
          ), 0) / 300
        labels:
          limit: aws_signed_request

      - alert: ClockSkewHeadroomLow
        expr: min by (cluster, limit) (cluster_limit:clockskew_headroom:ratio) < 0.5
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: Skew leaves {{ $value | humanizePercentage }} of the {{ $labels.limit }} limit
          description: Past that limit, more than the order of writes breaks.
          runbook: docs/runbook.md#clockskewheadroomlow
          runbook_url: '{{ or $externalLabels.clockskew_runbook "https://runbooks.example/clockskew" }}#clockskewheadroomlow'
