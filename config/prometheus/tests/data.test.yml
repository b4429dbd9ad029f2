rule_files: [../recording.rules.yml, ../alerts.rules.yml]
evaluation_interval: 1m
group_eval_order: [clockskew.references, clockskew.fleet, clockskew.stored, clockskew.data, clockskew.coverage]

tests:
  - name: a table pages once however many find it, then stands as a warning
    interval: 1m
    input_series:
      - {series: 'clockskew_stored_future_timestamp_seconds{instance="a", source="sstable", keyspace="shop", table="cart"}', values: _x5 3600x40 stale}
      - {series: 'clockskew_stored_future_timestamp_seconds{instance="b", source="sstable", keyspace="shop", table="cart"}', values: _x30 3600x15 stale}
      - {series: 'clockskew_stored_future_timestamp_seconds{instance="a", source="cql", database="main", keyspace="shop", table="cart"}', values: _x6 3000x39 stale}
    alert_rule_test:
      - {eval_time: 4m, alertname: ClockSkewFutureDataFound, exp_alerts: []}
      - eval_time: 5m
        alertname: ClockSkewFutureDataFound
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart holds a timestamp 1h 0m 0s in the future
              description: Writes to those cells are lost until then. After 15 minutes this page becomes a warning.
              runbook: docs/runbook.md#clockskewfuturedatafound
              runbook_url: https://runbooks.example/clockskew#clockskewfuturedatafound
      - eval_time: 19m
        alertname: ClockSkewFutureDataFound
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart holds a timestamp 1h 0m 0s in the future
              description: Writes to those cells are lost until then. After 15 minutes this page becomes a warning.
              runbook: docs/runbook.md#clockskewfuturedatafound
              runbook_url: https://runbooks.example/clockskew#clockskewfuturedatafound
      - {eval_time: 19m, alertname: ClockSkewFutureDataRemains, exp_alerts: []}
      - {eval_time: 20m, alertname: ClockSkewFutureDataFound, exp_alerts: []}
      - eval_time: 20m
        alertname: ClockSkewFutureDataRemains
        exp_alerts:
          - exp_labels: {severity: warning, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart still holds a timestamp 1h 0m 0s in the future
              description: Writes to those cells are lost until then.
              runbook: docs/runbook.md#clockskewfuturedataremains
              runbook_url: https://runbooks.example/clockskew#clockskewfuturedataremains
      - {eval_time: 31m, alertname: ClockSkewFutureDataFound, exp_alerts: []}
      - {eval_time: 62m, alertname: ClockSkewFutureDataRemains, exp_alerts: []}

  - name: a sampled finding pages again only after a clean day
    interval: 1m
    input_series:
      - {series: 'clockskew_stored_future_timestamp_seconds{instance="a", source="cql", database="main", keyspace="shop", table="cart"}', values: 3600 stale _x58 3600 stale _x1498 3600 stale}
    alert_rule_test:
      - eval_time: 10m
        alertname: ClockSkewFutureDataFound
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart holds a timestamp 1h 0m 0s in the future
              description: Writes to those cells are lost until then. After 15 minutes this page becomes a warning.
              runbook: docs/runbook.md#clockskewfuturedatafound
              runbook_url: https://runbooks.example/clockskew#clockskewfuturedatafound
      - {eval_time: 60m, alertname: ClockSkewFutureDataFound, exp_alerts: []}
      - eval_time: 70m
        alertname: ClockSkewFutureDataRemains
        exp_alerts:
          - exp_labels: {severity: warning, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart still holds a timestamp 1h 0m 0s in the future
              description: Writes to those cells are lost until then.
              runbook: docs/runbook.md#clockskewfuturedataremains
              runbook_url: https://runbooks.example/clockskew#clockskewfuturedataremains
      - eval_time: 26h
        alertname: ClockSkewFutureDataFound
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart holds a timestamp 1h 0m 0s in the future
              description: Writes to those cells are lost until then. After 15 minutes this page becomes a warning.
              runbook: docs/runbook.md#clockskewfuturedatafound
              runbook_url: https://runbooks.example/clockskew#clockskewfuturedatafound

  - name: tables of one name in two PostgreSQL databases are two findings
    interval: 1m
    input_series:
      - {series: 'clockskew_stored_future_timestamp_seconds{instance="a", source="postgres", database="old", keyspace="shop", table="cart"}', values: 3600x30}
      - {series: 'clockskew_stored_future_timestamp_seconds{instance="a", source="postgres", database="new", keyspace="shop", table="cart"}', values: _x20 3600x10}
    alert_rule_test:
      - eval_time: 20m
        alertname: ClockSkewFutureDataFound
        exp_alerts:
          - exp_labels: {severity: critical, database: new, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart in new holds a timestamp 1h 0m 0s in the future
              description: Readers that page by that column can skip newer rows until then. After 15 minutes this page becomes a warning.
              runbook: docs/runbook.md#clockskewfuturedatafound
              runbook_url: https://runbooks.example/clockskew#clockskewfuturedatafound
      - eval_time: 20m
        alertname: ClockSkewFutureDataRemains
        exp_alerts:
          - exp_labels: {severity: warning, database: old, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart in old still holds a timestamp 1h 0m 0s in the future
              description: Readers that page by that column can skip newer rows until then.
              runbook: docs/runbook.md#clockskewfuturedataremains
              runbook_url: https://runbooks.example/clockskew#clockskewfuturedataremains

  - name: nanoseconds are called a wrong unit
    interval: 1m
    input_series:
      - {series: 'clockskew_stored_future_timestamp_seconds{instance="a", source="sstable", keyspace="shop", table="cart"}', values: 1728000000000x5}
    alert_rule_test:
      - eval_time: 5m
        alertname: ClockSkewFutureDataFound
        exp_alerts:
          - exp_labels: {severity: critical, keyspace: shop, table: cart}
            exp_annotations:
              summary: shop.cart holds a timestamp 20000000d 0h 0m 0s in the future
              description: >-
                Writes to those cells are lost until then. A lead of a thousand years or more
                suggests a wrong unit. After 15 minutes this page becomes a warning.
              runbook: docs/runbook.md#clockskewfuturedatafound
              runbook_url: https://runbooks.example/clockskew#clockskewfuturedatafound

  - name: a database's generator that leads its clock pages
    interval: 1m
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x9}
      - {series: 'clockskew_database_generator_lead_seconds{instance="a", source="cql", database="main", node="over"}', values: 0.0051x9}
      - {series: 'clockskew_database_generator_lead_seconds{instance="b", source="cql", database="main", node="over"}', values: 0.0051x9}
      - {series: 'clockskew_database_generator_lead_seconds{instance="a", source="cql", database="main", node="under"}', values: 0.0049x9}
    alert_rule_test:
      - {eval_time: 1m, alertname: ClockSkewDatabaseStampingAhead, exp_alerts: []}
      - eval_time: 2m
        alertname: ClockSkewDatabaseStampingAhead
        exp_alerts:
          - exp_labels: {severity: critical, database: main, node: over}
            exp_annotations:
              summary: over of main may still stamp writes 5.1ms ahead
              description: Its clock stepped back while it ran. Writes that the node stamps itself may carry the old time until it is restarted.
              runbook: docs/runbook.md#clockskewdatabasestampingahead
              runbook_url: https://runbooks.example/clockskew#clockskewdatabasestampingahead

  - name: a database's clock warns when every exporter finds it off
    interval: 1m
    input_series:
      - {series: 'clockskew_budget_seconds{instance="a"}', values: 0.005x9}
      - {series: 'clockskew_database_clock_offset_seconds{instance="a", database="main", node="fast"}', values: 0.0061x9}
      - {series: 'clockskew_database_clock_offset_error_seconds{instance="a", database="main", node="fast"}', values: 0.001x9}
      - {series: 'clockskew_database_clock_offset_seconds{instance="a", database="main", node="slow"}', values: -0.0061x9}
      - {series: 'clockskew_database_clock_offset_error_seconds{instance="a", database="main", node="slow"}', values: 0.001x9}
      - {series: 'clockskew_database_clock_offset_seconds{instance="a", database="main", node="near-fast"}', values: 0.0059x9}
      - {series: 'clockskew_database_clock_offset_error_seconds{instance="a", database="main", node="near-fast"}', values: 0.001x9}
      - {series: 'clockskew_database_clock_offset_seconds{instance="a", database="main", node="near-slow"}', values: -0.0059x9}
      - {series: 'clockskew_database_clock_offset_error_seconds{instance="a", database="main", node="near-slow"}', values: 0.001x9}
      - {series: 'clockskew_database_clock_offset_seconds{instance="a", database="main", node="disputed"}', values: 0x9}
      - {series: 'clockskew_database_clock_offset_error_seconds{instance="a", database="main", node="disputed"}', values: 0.001x9}
      - {series: 'clockskew_database_clock_offset_seconds{instance="b", database="main", node="disputed"}', values: 0.2x9}
      - {series: 'clockskew_database_clock_offset_error_seconds{instance="b", database="main", node="disputed"}', values: 0.001x9}
    alert_rule_test:
      - {eval_time: 4m, alertname: ClockSkewDatabaseClockOff, exp_alerts: []}
      - eval_time: 5m
        alertname: ClockSkewDatabaseClockOff
        exp_alerts:
          - exp_labels: {severity: warning, database: main, node: fast}
            exp_annotations:
              summary: fast of main is at least 5.1ms ahead
              description: Every exporter that queries this database node finds its clock over budget.
              runbook: docs/runbook.md#clockskewdatabaseclockoff
              runbook_url: https://runbooks.example/clockskew#clockskewdatabaseclockoff
          - exp_labels: {severity: warning, database: main, node: slow}
            exp_annotations:
              summary: slow of main is at least 5.1ms behind
              description: Every exporter that queries this database node finds its clock over budget.
              runbook: docs/runbook.md#clockskewdatabaseclockoff
              runbook_url: https://runbooks.example/clockskew#clockskewdatabaseclockoff

  - name: a scan that fails or stalls warns
    interval: 1m
    input_series:
      - {series: 'clockskew_stored_up{instance="a", source="sstable"}', values: 0x20}
      - {series: 'clockskew_stored_up{instance="b", source="sstable"}', values: 1x20}
      - {series: 'clockskew_stored_scan_age_seconds{instance="a", source="sstable"}', values: 89x20}
      - {series: 'clockskew_stored_scan_age_seconds{instance="b", source="sstable"}', values: 91x20}
      - {series: 'clockskew_stored_scan_interval_seconds{instance="a", source="sstable"}', values: 30x20}
      - {series: 'clockskew_stored_scan_interval_seconds{instance="b", source="sstable"}', values: 30x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: ClockSkewScanFailing, exp_alerts: []}
      - eval_time: 15m
        alertname: ClockSkewScanFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, source: sstable}
            exp_annotations:
              summary: The sstable scan on a is failing
              description: Future timestamps in that data go unnoticed.
              runbook: docs/runbook.md#clockskewscanfailing
              runbook_url: https://runbooks.example/clockskew#clockskewscanfailing
      - {eval_time: 14m, alertname: ClockSkewScanStalled, exp_alerts: []}
      - eval_time: 15m
        alertname: ClockSkewScanStalled
        exp_alerts:
          - exp_labels: {severity: warning, instance: b, source: sstable}
            exp_annotations:
              summary: The sstable scan on b last finished 1m 31s ago
              description: Future timestamps in that data go unnoticed.
              runbook: docs/runbook.md#clockskewscanstalled
              runbook_url: https://runbooks.example/clockskew#clockskewscanstalled

  - name: a database node warns when no exporter can read its clock
    interval: 1m
    input_series:
      - {series: 'clockskew_database_node_up{instance="a", database="main", node="down"}', values: 0x20}
      - {series: 'clockskew_database_node_up{instance="a", database="main", node="cut-off"}', values: 0x20}
      - {series: 'clockskew_database_node_up{instance="b", database="main", node="cut-off"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: ClockSkewDatabaseNodeDown, exp_alerts: []}
      - eval_time: 15m
        alertname: ClockSkewDatabaseNodeDown
        exp_alerts:
          - exp_labels: {severity: warning, database: main, node: down}
            exp_annotations:
              summary: The clock of down of main cannot be read
              description: No exporter that queries this database node gets an answer.
              runbook: docs/runbook.md#clockskewdatabasenodedown
              runbook_url: https://runbooks.example/clockskew#clockskewdatabasenodedown

  - name: a scan that leaves a running exporter warns for a while
    interval: 1m
    input_series:
      - {series: 'clockskew_budget_seconds{instance="dropped"}', values: 0.005x70}
      - {series: 'clockskew_stored_up{instance="dropped", source="sstable"}', values: 1x4 stale}
      - {series: 'clockskew_budget_seconds{instance="kept"}', values: 0.005x70}
      - {series: 'clockskew_stored_up{instance="kept", source="sstable"}', values: 1x70}
      - {series: 'clockskew_budget_seconds{instance="gone"}', values: 0.005x4 stale}
      - {series: 'clockskew_stored_up{instance="gone", source="sstable"}', values: 1x4 stale}
    alert_rule_test:
      - {eval_time: 19m, alertname: ClockSkewScanAbsent, exp_alerts: []}
      - eval_time: 20m
        alertname: ClockSkewScanAbsent
        exp_alerts:
          - exp_labels: {severity: warning, instance: dropped, source: sstable}
            exp_annotations:
              summary: dropped no longer runs its sstable scan
              description: The scan has left its configuration in the last hour.
              runbook: docs/runbook.md#clockskewscanabsent
              runbook_url: https://runbooks.example/clockskew#clockskewscanabsent
      - {eval_time: 66m, alertname: ClockSkewScanAbsent, exp_alerts: []}

  - name: a commit log that cannot be followed warns
    interval: 1m
    input_series:
      - {series: 'clockskew_stored_up{instance="a", source="commitlog"}', values: 0x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: ClockSkewScanFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, source: commitlog}
            exp_annotations:
              summary: The commit log on a cannot be followed
              description: Future timestamps and lost writes in that data go unnoticed.
              runbook: docs/runbook.md#clockskewscanfailing
              runbook_url: https://runbooks.example/clockskew#clockskewscanfailing
