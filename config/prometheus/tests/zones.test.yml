rule_files: [../recording.rules.yml, ../alerts.rules.yml]
evaluation_interval: 30s
group_eval_order: [clockskew.references, clockskew.fleet, clockskew.bounds, clockskew.skew, clockskew.zones]

tests:
  - name: zones whose offsets from their servers are over budget apart page
    interval: 30s
    input_series:
      - {series: 'clockskew_budget_seconds{cluster="over", instance="a"}', values: 0.005x12}
      - {series: 'clockskew_zone_tier_offset_upper_bound_seconds{cluster="over", instance="a", clock_zone="a"}', values: 0.0001x12}
      - {series: 'clockskew_zone_tier_offset_lower_bound_seconds{cluster="over", instance="a", clock_zone="a"}', values: -0.0001x12}
      - {series: 'clockskew_zone_tier_offset_lower_bound_seconds{cluster="over", instance="b", clock_zone="b"}', values: 0.0052x12}
      - {series: 'clockskew_zone_tier_offset_upper_bound_seconds{cluster="over", instance="b", clock_zone="b"}', values: 0.006x12}
      - {series: 'clockskew_budget_seconds{cluster="under", instance="a"}', values: 0.005x12}
      - {series: 'clockskew_zone_tier_offset_upper_bound_seconds{cluster="under", instance="a", clock_zone="a"}', values: 0.0001x12}
      - {series: 'clockskew_zone_tier_offset_lower_bound_seconds{cluster="under", instance="a", clock_zone="a"}', values: -0.0001x12}
      - {series: 'clockskew_zone_tier_offset_lower_bound_seconds{cluster="under", instance="b", clock_zone="b"}', values: 0.005x12}
      - {series: 'clockskew_zone_tier_offset_upper_bound_seconds{cluster="under", instance="b", clock_zone="b"}', values: 0.006x12}
    alert_rule_test:
      - {eval_time: 0s, alertname: ClockSkewZoneOffTier, exp_alerts: []}
      - eval_time: 3m
        alertname: ClockSkewZoneOffTier
        exp_alerts:
          - exp_labels: {severity: critical, cluster: over, clock_zone: b}
            exp_annotations:
              summary: Zone b is at least 5.2ms ahead of its NTP servers
              description: If each zone's servers are as good as they claim, it is over budget against another zone.
              runbook: docs/runbook.md#clockskewzoneofftier
              runbook_url: https://runbooks.example/clockskew#clockskewzoneofftier

  - name: a move of over the budget on a lopsided link warns for an hour
    interval: 30s
    input_series:
      - {series: 'clockskew_budget_seconds{cluster="over", instance="a"}', values: 0.005x140}
      - {series: 'clockskew_zone_skew_seconds{cluster="over", instance="a", clock_zone="a", peer_zone="b"}', values: 0.012x3 0.0171x136}
      - {series: 'clockskew_zone_round_trip_seconds{cluster="over", instance="a", clock_zone="a", peer_zone="b"}', values: 0.06x140}
      - {series: 'clockskew_budget_seconds{cluster="under", instance="a"}', values: 0.005x140}
      - {series: 'clockskew_zone_skew_seconds{cluster="under", instance="a", clock_zone="a", peer_zone="b"}', values: 0.012x3 0.0169x136}
      - {series: 'clockskew_zone_round_trip_seconds{cluster="under", instance="a", clock_zone="a", peer_zone="b"}', values: 0.06x140}
    alert_rule_test:
      - {eval_time: 2m, alertname: ClockSkewZoneShift, exp_alerts: []}
      - eval_time: 5m
        alertname: ClockSkewZoneShift
        exp_alerts:
          - exp_labels: {severity: warning, cluster: over, clock_zone: a, peer_zone: b}
            exp_annotations:
              summary: Zones a and b have moved 5.1ms against each other
              description: The round trip has stayed the same. A zone may be following wrong servers, or a route has changed.
              runbook: docs/runbook.md#clockskewzoneshift
              runbook_url: https://runbooks.example/clockskew#clockskewzoneshift
      - {eval_time: 65m, alertname: ClockSkewZoneShift, exp_alerts: []}
