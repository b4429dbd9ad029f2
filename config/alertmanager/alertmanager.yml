# A complete Alertmanager configuration. To extend your own, take the child routes and the
# inhibit rules. Replace the two webhooks with your pager and your ticket queue or chat.

route:
  receiver: tickets
  group_by: [cluster, alertname]
  routes:
    # One writer raises all of these, for several tables. They wait long enough to leave together.
    - matchers: ['alertname =~ "ClockSkew(WritesLost|WriterAhead|FutureDataFound)"']
      receiver: pager
      group_by: [cluster]
      group_wait: 20s
      group_interval: 30s
      repeat_interval: 4h

    # News during an open page. A second fault that is much worse raises both.
    - matchers: ['alertname =~ "ClockSkew(SecondFault|MuchWorse)"']
      receiver: pager
      group_by: [cluster]
      group_wait: 25s
      group_interval: 30s
      repeat_interval: 4h

    - matchers: ['alertname =~ "ClockSkew.+"', 'severity = "critical"']
      receiver: pager
      group_by: [cluster, alertname]
      group_wait: 10s
      group_interval: 30s
      repeat_interval: 4h

    # At 50 ppm there are only seconds to spare.
    - matchers: ['alertname = "ClockSkewBudgetForecast"']
      receiver: tickets
      group_by: [cluster, alertname]
      group_wait: 5s
      group_interval: 5m
      repeat_interval: 24h

    # A host that dies raises several of these at once.
    - matchers: ['alertname =~ "ClockSkew(ExporterDown|PeerDown|NodeBlind)"']
      receiver: tickets
      group_by: [cluster]
      group_wait: 1m
      group_interval: 5m
      repeat_interval: 24h

    - matchers: ['alertname =~ "ClockSkew.+"']
      receiver: tickets
      group_by: [cluster, alertname]
      group_wait: 30s
      group_interval: 5m
      repeat_interval: 24h

inhibit_rules:
  # The page names the host. The other symptoms of the same bad clock wait until it is over.
  - source_matchers: ['alertname = "ClockSkewOverBudget"']
    target_matchers:
      - alertname =~ "ClockSkew(Outlier|ZoneOffTier|ZoneShift|NearBudget|BudgetForecast|Excursion|Step|Jump|TimeDaemonDown|StampingAhead|DatabaseStampingAhead|DatabaseClockOff|ClusterOffTier|HeadroomLow)"
    equal: [cluster]

  # The same for a whole zone.
  - source_matchers: ['alertname = "ClockSkewZoneOffTier"']
    target_matchers:
      - alertname =~ "ClockSkew(ZoneShift|NearBudget|BudgetForecast|Excursion|Step|Jump|TimeDaemonDown|DatabaseClockOff|ClusterOffTier|HeadroomLow)"
    equal: [cluster]

  # A step or a jump names the host behind an excursion.
  - source_matchers: ['alertname =~ "ClockSkew(Step|Jump)"']
    target_matchers: ['alertname = "ClockSkewExcursion"']
    equal: [cluster]

  - source_matchers: ['alertname = "ClockSkewStampingAhead"']
    target_matchers: ['alertname = "ClockSkewStep"']
    equal: [cluster, instance]

  # Lost writes say all that future ones do.
  - source_matchers: ['alertname = "ClockSkewWritesLost"']
    target_matchers: ['alertname =~ "ClockSkew(FutureDataFound|FutureDataRemains)"']
    equal: [cluster, database, keyspace, table]

  - source_matchers: ['alertname = "ClockSkewWritesLost"']
    target_matchers: ['alertname = "ClockSkewWriterAhead"']
    equal: [cluster, keyspace, table]

  # This one lasts only 15 minutes, so it can speak for the same writer in every table.
  - source_matchers: ['alertname = "ClockSkewFutureDataFound"', 'database = ""']
    target_matchers: ['alertname = "ClockSkewWriterAhead"']
    equal: [cluster]

receivers:
  - name: pager
    webhook_configs:
      - url: http://localhost:5001/pager
  - name: tickets
    webhook_configs:
      - url: http://localhost:5001/tickets
