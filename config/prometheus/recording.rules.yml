# The fleet's spread, from what each exporter measured. docs/alerts.md explains the arithmetic.
#
# Rules in a group run in order, and each of these reads the ones above it. Every join has an
# aggregation or a whole label set on its "one" side, so a duplicate target cannot break it.

groups:
  - name: clockskew.fleet
    interval: 10s
    rules:
      - record: cluster:clockskew_budget_seconds:min
        expr: min by (cluster) (clockskew_budget_seconds)

      - record: cluster:clockskew_exporters:count
        expr: count by (cluster) (group by (cluster, instance) (clockskew_budget_seconds))

      - record: cluster:clockskew_targets:count
        expr: |
          count by (cluster) (
            group by (cluster, instance) (up{job="clockskew"} or clockskew_budget_seconds)
          )

      # Bounds on this instance's clock minus the reference clock `id`.
      #
      # Instances are scraped at different moments, and the reference may step or slew in between.
      # So each reading is widened by how far it moved since the scrape before: it then covers a
      # whole scrape interval, and those of any two instances overlap in time.
      #
      # Only exporters have an id, which leaves ordinary NTP servers out. Each exporter is also
      # exactly zero away from itself.
      - record: instance_id:clockskew_offset_seconds:lower_bound
        expr: |
          min by (cluster, instance, peer, id) (
              (
                - clockskew_relative_skew_seconds
                - clockskew_relative_skew_error_seconds
                - abs(idelta(clockskew_relative_skew_seconds[150s]))
                - abs(idelta(clockskew_relative_skew_error_seconds[150s]))
              )
              * ignoring (id) group_right () clockskew_peer_info
            or
              0 * label_replace(clockskew_node_info, "peer", "$1", "instance", "(.*)")
          )

      - record: instance_id:clockskew_offset_seconds:upper_bound
        expr: |
          max by (cluster, instance, peer, id) (
              (
                - clockskew_relative_skew_seconds
                + clockskew_relative_skew_error_seconds
                + abs(idelta(clockskew_relative_skew_seconds[150s]))
                + abs(idelta(clockskew_relative_skew_error_seconds[150s]))
              )
              * ignoring (id) group_right () clockskew_peer_info
            or
              0 * label_replace(clockskew_node_info, "peer", "$1", "instance", "(.*)")
          )

      - record: cluster_id:clockskew_instances:count
        expr: count by (cluster, id) (instance_id:clockskew_offset_seconds:lower_bound)

      # The spread proven among the instances that share a reference, however wrong that one is.
      - record: cluster_id:clockskew_offset_spread_seconds:lower_bound
        expr: |2
            max by (cluster, id) (instance_id:clockskew_offset_seconds:lower_bound)
          -
            min by (cluster, id) (instance_id:clockskew_offset_seconds:upper_bound)
          > 0

      # The spread one instance proves alone: the lesser of its last two scrapes, so that a blip
      # never pages, whatever the scrape interval.
      - record: instance:clockskew_offset_spread_seconds:lower_bound
        expr: |
          max by (cluster, instance) (
              clockskew_offset_spread_lower_bound_seconds
            -
              clamp_min(idelta(clockskew_offset_spread_lower_bound_seconds[150s]), 0)
          )

      - record: cluster:clockskew_offset_spread_seconds:lower_bound
        expr: |
          max by (cluster) (
              instance:clockskew_offset_spread_seconds:lower_bound
            or
              cluster_id:clockskew_offset_spread_seconds:lower_bound
          )

      # Only a reference that every exporter measures bounds the spread from above. Without one
      # the series is absent. An instance's own bound adds the peers that are not scraped.
      - record: cluster:clockskew_offset_spread_seconds:upper_bound
        expr: |
          max by (cluster) (
              bottomk by (cluster) (1,
                  max by (cluster, id) (instance_id:clockskew_offset_seconds:upper_bound)
                -
                  min by (cluster, id) (instance_id:clockskew_offset_seconds:lower_bound)
                and
                  cluster_id:clockskew_instances:count
                    >= on (cluster) group_left () cluster:clockskew_exporters:count
              )
            or
              max by (cluster) (clockskew_offset_spread_upper_bound_seconds)
          )
          and cluster:clockskew_offset_spread_seconds:lower_bound
          and max by (cluster) (cluster_id:clockskew_instances:count)
            >= cluster:clockskew_exporters:count

      # The widest estimate of any one instance, or what is proven across instances if that is more.
      - record: cluster:clockskew_offset_spread_seconds:max
        expr: |
          max by (cluster) (
            clockskew_offset_spread_seconds or cluster:clockskew_offset_spread_seconds:lower_bound
          )

      - record: cluster:clockskew_offset_spread_peak_seconds:max
        expr: max by (cluster) (clockskew_offset_spread_peak_seconds)

      # The share of targets that can be compared through one reference.
      - record: cluster:clockskew_coverage:ratio
        expr: |2
            max by (cluster) (cluster_id:clockskew_instances:count)
              / cluster:clockskew_targets:count
            and cluster:clockskew_offset_spread_seconds:lower_bound
          or
            0 * cluster:clockskew_targets:count

      # 0 within budget, 1 unknown, 2 over budget: the exit codes of `check`.
      - record: cluster:clockskew_verdict:code
        expr: |2
            2 * group by (cluster) (
              cluster:clockskew_offset_spread_seconds:lower_bound
                > cluster:clockskew_budget_seconds:min
            )
          or
            0 * group by (cluster) (
                cluster:clockskew_offset_spread_seconds:upper_bound
                  <= cluster:clockskew_budget_seconds:min
              and
                cluster:clockskew_coverage:ratio >= 1
              unless on (cluster)
                clockskew_peers{state="down"} > 0
            )
          or
            group by (cluster) (cluster:clockskew_targets:count)

      # How far each outlier is off. When the tier outranks the majority, the median is among the
      # wrong clocks, so the size comes from the tier. When the median is at a distant site, a
      # lopsided link can falsify even the sign, so the size comes from the peers that accuse.
      - record: instance:clockskew_outlier_offset_seconds:max
        expr: |
          (
              - quantile by (cluster, instance) (0.5, clockskew_ntp_offset_seconds)
              and on (cluster, instance) clockskew_trusted_time_source{source="tier"} == 1
            or
              - quantile by (cluster, instance) (0.5,
                  clockskew_relative_skew_seconds
                and
                  abs(clockskew_relative_skew_seconds) - clockskew_relative_skew_error_seconds
                    > on (cluster) group_left () cluster:clockskew_budget_seconds:min
                and ignoring (id)
                  clockskew_peer_info
              )
              and on (cluster, instance) clockskew_node_offset_error_seconds
                > on (cluster) group_left () cluster:clockskew_budget_seconds:min
            or
              max by (cluster, instance) (clockskew_node_offset_seconds)
          )
          and on (cluster, instance) clockskew_node_outlier == 1

  - name: clockskew.stored
    interval: 30s
    rules:
      # One series a table, however many replicas and sources find it. SSTables do not know the
      # connection's name, so only PostgreSQL tables keep `database`.
      - record: table:clockskew_stored_future_timestamp_seconds:max
        expr: |2
            max by (cluster, keyspace, table) (
              clockskew_stored_future_timestamp_seconds{source!="postgres"}
            )
          or
            max by (cluster, database, keyspace, table) (
              clockskew_stored_future_timestamp_seconds{source="postgres"}
            )
