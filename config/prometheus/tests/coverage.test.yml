rule_files: [../recording.rules.yml, ../alerts.rules.yml]
evaluation_interval: 1m
group_eval_order: [clockskew.references, clockskew.fleet, clockskew.bounds, clockskew.coverage]

tests:
  - name: a node that proves nothing warns
    interval: 1m
    input_series:
      - {series: 'clockskew_peers{instance="remote", state="within"}', values: 0x9}
      - {series: 'clockskew_peers{instance="remote", state="unknown"}', values: 6x9}
      - {series: 'clockskew_peers{instance="one-near-peer", state="within"}', values: 1x9}
      - {series: 'clockskew_peers{instance="one-near-peer", state="unknown"}', values: 6x9}
      - {series: 'clockskew_peers{instance="skewed", state="over"}', values: 6x9}
      - {series: 'clockskew_peers{instance="cut-off", state="down"}', values: 6x9}
      - {series: 'clockskew_peers{instance="alone", state="within"}', values: 0x9}
    alert_rule_test:
      - {eval_time: 4m, alertname: ClockSkewNodeBlind, exp_alerts: []}
      - eval_time: 5m
        alertname: ClockSkewNodeBlind
        exp_alerts:
          - exp_labels: {severity: warning, instance: remote}
            exp_annotations:
              summary: remote can prove nothing about any peer
              description: Every peer is down, too far away to judge, or an ordinary NTP server.
              runbook: docs/runbook.md#clockskewnodeblind
              runbook_url: https://runbooks.example/clockskew#clockskewnodeblind
          - exp_labels: {severity: warning, instance: cut-off}
            exp_annotations:
              summary: cut-off can prove nothing about any peer
              description: Every peer is down, too far away to judge, or an ordinary NTP server.
              runbook: docs/runbook.md#clockskewnodeblind
              runbook_url: https://runbooks.example/clockskew#clockskewnodeblind
      - {eval_time: 4m, alertname: ClockSkewNoPeers, exp_alerts: []}
      - eval_time: 5m
        alertname: ClockSkewNoPeers
        exp_alerts:
          - exp_labels: {severity: warning, instance: alone}
            exp_annotations:
              summary: alone has no peers
              description: Its peer list is empty or holds only itself, so it measures no skew.
              runbook: docs/runbook.md#clockskewnopeers
              runbook_url: https://runbooks.example/clockskew#clockskewnopeers

  - name: a host that is cut off is one alert, and does not accuse the rest
    interval: 1m
    input_series:
      - {series: 'clockskew_peer_up{instance="a", peer="b"}', values: 1x9}
      - {series: 'clockskew_peer_up{instance="a", peer="c"}', values: 0x9}
      - {series: 'clockskew_peer_up{instance="b", peer="a"}', values: 1x9}
      - {series: 'clockskew_peer_up{instance="b", peer="c"}', values: 0x9}
      - {series: 'clockskew_peer_up{instance="c", peer="a"}', values: 0x9}
      - {series: 'clockskew_peer_up{instance="c", peer="b"}', values: 0x9}
      - {series: 'clockskew_peers{instance="a", state="within"}', values: 1x9}
      - {series: 'clockskew_peers{instance="a", state="down"}', values: 1x9}
      - {series: 'clockskew_peers{instance="b", state="within"}', values: 1x9}
      - {series: 'clockskew_peers{instance="b", state="down"}', values: 1x9}
      - {series: 'clockskew_peers{instance="c", state="within"}', values: 0x9}
      - {series: 'clockskew_peers{instance="c", state="down"}', values: 2x9}
    alert_rule_test:
      - {eval_time: 4m, alertname: ClockSkewPeerDown, exp_alerts: []}
      - eval_time: 5m
        alertname: ClockSkewPeerDown
        exp_alerts:
          - exp_labels: {severity: warning, peer: c}
            exp_annotations:
              summary: c does not answer probes from 2 hosts
              description: They cannot measure its clock.
              runbook: docs/runbook.md#clockskewpeerdown
              runbook_url: https://runbooks.example/clockskew#clockskewpeerdown

  - name: a node's only peer is reported when it is down
    interval: 1m
    input_series:
      - {series: 'clockskew_peer_up{instance="a", peer="b"}', values: 0x9}
      - {series: 'clockskew_peers{instance="a", state="down"}', values: 1x9}
    alert_rule_test:
      - eval_time: 5m
        alertname: ClockSkewPeerDown
        exp_alerts:
          - exp_labels: {severity: warning, peer: b}
            exp_annotations:
              summary: b does not answer probes from 1 host
              description: They cannot measure its clock.
              runbook: docs/runbook.md#clockskewpeerdown
              runbook_url: https://runbooks.example/clockskew#clockskewpeerdown

  - name: an exporter that cannot be scraped warns
    interval: 1m
    input_series:
      - {series: 'up{job="clockskew", instance="down"}', values: 0x9}
      - {series: 'up{job="clockskew", instance="restarted"}', values: 1 0 0 1x6}
      - {series: 'up{job="node", instance="other"}', values: 0x9}
    alert_rule_test:
      - {eval_time: 4m, alertname: ClockSkewExporterDown, exp_alerts: []}
      - eval_time: 5m
        alertname: ClockSkewExporterDown
        exp_alerts:
          - exp_labels: {severity: warning, instance: down}
            exp_annotations:
              summary: The exporter on down cannot be scraped
              description: Its measurements and clock events are missing.
              runbook: docs/runbook.md#clockskewexporterdown
              runbook_url: https://runbooks.example/clockskew#clockskewexporterdown
      - {eval_time: 9m, alertname: ClockSkewExporterAbsent, exp_alerts: []}

  - name: a missing job warns
    interval: 1m
    input_series:
      - {series: 'up{job="node", instance="other"}', values: 1x9}
    alert_rule_test:
      - {eval_time: 4m, alertname: ClockSkewExporterAbsent, exp_alerts: []}
      - eval_time: 5m
        alertname: ClockSkewExporterAbsent
        exp_alerts:
          - exp_labels: {severity: warning, job: clockskew}
            exp_annotations:
              summary: Prometheus has no exporter to scrape
              description: The job "clockskew" is missing, or a cluster has lost all its targets.
              runbook: docs/runbook.md#clockskewexporterabsent
              runbook_url: https://runbooks.example/clockskew#clockskewexporterabsent

  - name: a cluster that loses all its targets warns for an hour
    interval: 1m
    input_series:
      - {series: 'up{job="clockskew", cluster="east", instance="a"}', values: 1x70}
      - {series: 'up{job="clockskew", cluster="west", instance="a"}', values: 1 1 stale}
    alert_rule_test:
      - eval_time: 10m
        alertname: ClockSkewExporterAbsent
        exp_alerts:
          - exp_labels: {severity: warning, cluster: west}
            exp_annotations:
              summary: Prometheus has no exporter to scrape in west
              description: The job "clockskew" is missing, or a cluster has lost all its targets.
              runbook: docs/runbook.md#clockskewexporterabsent
              runbook_url: https://runbooks.example/clockskew#clockskewexporterabsent
      - {eval_time: 65m, alertname: ClockSkewExporterAbsent, exp_alerts: []}

  - name: a peer that answers from several clocks warns once
    interval: 1m
    input_series:
      - {series: 'clockskew_peer_doubt_info{instance="a", peer="vip", reason="several_clocks"}', values: 1x9}
      - {series: 'clockskew_peer_doubt_info{instance="b", peer="vip", reason="several_clocks"}', values: 1x9}
      - {series: 'clockskew_peer_doubt_info{instance="a", peer="ntp", reason="ntp_server"}', values: 1x9}
    alert_rule_test:
      - {eval_time: 4m, alertname: ClockSkewPeerSeveralClocks, exp_alerts: []}
      - eval_time: 5m
        alertname: ClockSkewPeerSeveralClocks
        exp_alerts:
          - exp_labels: {severity: warning, peer: vip}
            exp_annotations:
              summary: vip answers from several clocks
              description: It is a load balancer or a shared address, and can never be proven within budget.
              runbook: docs/runbook.md#clockskewpeerseveralclocks
              runbook_url: https://runbooks.example/clockskew#clockskewpeerseveralclocks

  - name: unwatched clients warn once for a database, and are not added up
    interval: 1m
    input_series:
      - {series: 'clockskew_unwatched_clients{instance="a", database="main"}', values: 2x20}
      - {series: 'clockskew_unwatched_clients{instance="b", database="main"}', values: 1x20}
      - {series: 'clockskew_unwatched_clients{instance="a", database="visited"}', values: 1x10 0x9}
    alert_rule_test:
      - {eval_time: 14m, alertname: ClockSkewUnwatchedClients, exp_alerts: []}
      - eval_time: 17m
        alertname: ClockSkewUnwatchedClients
        exp_alerts:
          - exp_labels: {severity: warning, database: main}
            exp_annotations:
              summary: Nothing watches the clock of 2 clients of main
              description: Drivers stamp writes from their own host's clock. A database host's status page lists the addresses.
              runbook: docs/runbook.md#clockskewunwatchedclients
              runbook_url: https://runbooks.example/clockskew#clockskewunwatchedclients

  - name: a follower that keeps missing writes warns
    interval: 1m
    input_series:
      - {series: 'clockskew_commit_log_missed_total{instance="a", reason="deleted"}', values: 0+1x30}
      - {series: 'clockskew_commit_log_missed_total{instance="a", reason="backlog"}', values: 0+1x30}
      - {series: 'clockskew_commit_log_missed_total{instance="a", reason="undecoded"}', values: 0+1x30}
      - {series: 'clockskew_commit_log_missed_total{instance="once", reason="damaged"}', values: 0x11 1x18}
    alert_rule_test:
      - {eval_time: 24m, alertname: ClockSkewCommitLogMissed, exp_alerts: []}
      - eval_time: 27m
        alertname: ClockSkewCommitLogMissed
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: deleted}
            exp_annotations:
              summary: a keeps missing writes in the commit log (deleted)
              description: Future timestamps and lost writes among them go unnoticed.
              runbook: docs/runbook.md#clockskewcommitlogmissed
              runbook_url: https://runbooks.example/clockskew#clockskewcommitlogmissed
