rule_files: [../recording.rules.yml, ../alerts.rules.yml]
evaluation_interval: 1m
group_eval_order: [clockskew.commit_log, clockskew.writes]

tests:
  - name: a counter born at 1 pages at once, and keeps its lead to the end
    interval: 10s
    input_series:
      - {series: 'clockskew_writes_superseded_total{instance="a", keyspace="shop", table="cart", kind="shadowed"}', values: _x6 1x120}
      - {series: 'clockskew_write_lead_peak_seconds{instance="a", keyspace="shop", table="cart"}', values: _x6 0.03x15 stale}
    alert_rule_test:
      - {eval_time: 50s, alertname: ClockSkewWritesLost, exp_alerts: []}
      - eval_time: 1m
        alertname: ClockSkewWritesLost
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart lost writes to a writer that is 30ms ahead
              description: At least 1 write was acknowledged and lost, because an earlier write to the same cell was stamped in the future. The status page of a replica lists the partitions.
              runbook: docs/runbook.md#clockskewwriteslost
              runbook_url: https://runbooks.example/clockskew#clockskewwriteslost
      - eval_time: 16m
        alertname: ClockSkewWritesLost
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart lost writes to a writer that is 30ms ahead
              description: At least 1 write was acknowledged and lost, because an earlier write to the same cell was stamped in the future. The status page of a replica lists the partitions.
              runbook: docs/runbook.md#clockskewwriteslost
              runbook_url: https://runbooks.example/clockskew#clockskewwriteslost
      - {eval_time: 18m30s, alertname: ClockSkewWritesLost, exp_alerts: []}

  - name: replicas are not added up
    interval: 10s
    input_series:
      - {series: 'clockskew_writes_superseded_total{instance="a", keyspace="shop", table="cart", kind="shadowed"}', values: 0x5 7x9}
      - {series: 'clockskew_writes_superseded_total{instance="b", keyspace="shop", table="cart", kind="shadowed"}', values: 0x5 7x9}
      - {series: 'clockskew_writes_superseded_total{instance="c", keyspace="shop", table="cart", kind="shadowed"}', values: 0x5 6x9}
      - {series: 'clockskew_write_lead_peak_seconds{instance="a", keyspace="shop", table="cart"}', values: _x6 0.029x9}
      - {series: 'clockskew_write_lead_peak_seconds{instance="b", keyspace="shop", table="cart"}', values: _x6 0.03x9}
    alert_rule_test:
      - {eval_time: 50s, alertname: ClockSkewWritesLost, exp_alerts: []}
      - eval_time: 2m
        alertname: ClockSkewWritesLost
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart lost writes to a writer that is 30ms ahead
              description: At least 7 writes were acknowledged and lost, because an earlier write to the same cell was stamped in the future. The status page of a replica lists the partitions.
              runbook: docs/runbook.md#clockskewwriteslost
              runbook_url: https://runbooks.example/clockskew#clockskewwriteslost

  - name: late writes never page
    interval: 10s
    input_series:
      - {series: 'clockskew_writes_superseded_total{instance="a", keyspace="shop", table="cart", kind="late"}', values: 0+100x30}
      - {series: 'clockskew_writes_superseded_total{instance="a", keyspace="shop", table="cart", kind="shadowed"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 5m, alertname: ClockSkewWritesLost, exp_alerts: []}

  - name: an old count pages again when any replica adds to it, or counts anew after a restart
    interval: 1m
    input_series:
      - {series: 'clockskew_writes_superseded_total{instance="a", keyspace="shop", table="cart", kind="shadowed"}', values: 9x39 stale 2x9}
      - {series: 'clockskew_writes_superseded_total{instance="b", keyspace="shop", table="cart", kind="shadowed"}', values: 3x19 4x30}
    alert_rule_test:
      - {eval_time: 19m, alertname: ClockSkewWritesLost, exp_alerts: []}
      - eval_time: 20m
        alertname: ClockSkewWritesLost
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart lost writes to a writer that is ahead
              description: At least 1 write was acknowledged and lost, because an earlier write to the same cell was stamped in the future. The status page of a replica lists the partitions.
              runbook: docs/runbook.md#clockskewwriteslost
              runbook_url: https://runbooks.example/clockskew#clockskewwriteslost
      - {eval_time: 39m, alertname: ClockSkewWritesLost, exp_alerts: []}
      - eval_time: 41m
        alertname: ClockSkewWritesLost
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart lost writes to a writer that is ahead
              description: At least 2 writes were acknowledged and lost, because an earlier write to the same cell was stamped in the future. The status page of a replica lists the partitions.
              runbook: docs/runbook.md#clockskewwriteslost
              runbook_url: https://runbooks.example/clockskew#clockskewwriteslost

  - name: a count that is back after a gap in the scrapes pages only if it has grown
    interval: 1m
    input_series:
      - {series: 'clockskew_writes_superseded_total{instance="a", keyspace="shop", table="cart", kind="shadowed"}', values: 9x19 stale _x9 9x9 stale _x9 10x5}
      - {series: 'clockskew_writes_superseded_total{instance="b", keyspace="shop", table="cart", kind="shadowed"}', values: 3x19 stale _x8 3x9}
    alert_rule_test:
      - {eval_time: 39m, alertname: ClockSkewWritesLost, exp_alerts: []}
      - eval_time: 51m
        alertname: ClockSkewWritesLost
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart lost writes to a writer that is ahead
              description: At least 10 writes were acknowledged and lost, because an earlier write to the same cell was stamped in the future. The status page of a replica lists the partitions.
              runbook: docs/runbook.md#clockskewwriteslost
              runbook_url: https://runbooks.example/clockskew#clockskewwriteslost

  - name: a count that is born again at its old value pages
    interval: 1m
    input_series:
      - {series: 'clockskew_writes_superseded_total{instance="a", keyspace="shop", table="cart", kind="shadowed"}', values: 1x19 stale _x9 1x5}
      - {series: 'clockskew_write_lead_peak_seconds{instance="a", keyspace="shop", table="cart"}', values: _x30 0.03x3}
    alert_rule_test:
      - {eval_time: 29m, alertname: ClockSkewWritesLost, exp_alerts: []}
      - eval_time: 31m
        alertname: ClockSkewWritesLost
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart lost writes to a writer that is 30ms ahead
              description: At least 1 write was acknowledged and lost, because an earlier write to the same cell was stamped in the future. The status page of a replica lists the partitions.
              runbook: docs/runbook.md#clockskewwriteslost
              runbook_url: https://runbooks.example/clockskew#clockskewwriteslost

  - name: a table without a name goes by its id
    interval: 10s
    input_series:
      - {series: 'clockskew_writes_superseded_total{instance="a", table="5a1c39", kind="shadowed"}', values: 1x5}
      - {series: 'clockskew_write_lead_peak_seconds{instance="a", table="5a1c39"}', values: 86400x5}
    alert_rule_test:
      - eval_time: 10s
        alertname: ClockSkewWritesLost
        exp_alerts:
          - exp_labels: {severity: critical, table: 5a1c39}
            exp_annotations:
              summary: 5a1c39 lost writes to a writer that is 1d 0h 0m 0s ahead
              description: At least 1 write was acknowledged and lost, because an earlier write to the same cell was stamped in the future. The status page of a replica lists the partitions.
              runbook: docs/runbook.md#clockskewwriteslost
              runbook_url: https://runbooks.example/clockskew#clockskewwriteslost

  - name: one table's losses speak for a writer to another for 15 minutes only
    interval: 1m
    input_series:
      - {series: 'clockskew_writes_superseded_total{instance="a", keyspace="shop", table="cart", kind="shadowed"}', values: 1+1x17}
      - {series: 'clockskew_writes_future_total{instance="a", keyspace="shop", table="cart"}', values: 1+1x17}
      - {series: 'clockskew_writes_future_total{instance="a", keyspace="shop", table="orders"}', values: 1+1x17}
    alert_rule_test:
      - eval_time: 14m
        alertname: ClockSkewWriterAhead
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: A writer to shop.cart is ahead
              description: Writes keep arriving with timestamps in the future, and any later write to their cells is lost until then. Look for a client that runs no exporter.
              runbook: docs/runbook.md#clockskewwriterahead
              runbook_url: https://runbooks.example/clockskew#clockskewwriterahead
      - eval_time: 17m
        alertname: ClockSkewWriterAhead
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: A writer to shop.cart is ahead
              description: Writes keep arriving with timestamps in the future, and any later write to their cells is lost until then. Look for a client that runs no exporter.
              runbook: docs/runbook.md#clockskewwriterahead
              runbook_url: https://runbooks.example/clockskew#clockskewwriterahead
          - exp_labels: {severity: critical, keyspace: shop, table: orders}
            exp_annotations:
              summary: A writer to shop.orders is ahead
              description: Writes keep arriving with timestamps in the future, and any later write to their cells is lost until then. Look for a client that runs no exporter.
              runbook: docs/runbook.md#clockskewwriterahead
              runbook_url: https://runbooks.example/clockskew#clockskewwriterahead
