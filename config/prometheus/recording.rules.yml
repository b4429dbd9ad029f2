# Combines the exporters' verdicts and bounds for a fleet. docs/alerts.md explains the arithmetic.
#
# Rules in a group run in order, and read the ones above them. A recorded series is aggregated
# again wherever it is joined, because a ruler may add labels to it, and replicas may duplicate it.

groups:
  # What a page waits for. No rule here reads a series of each peer, or writes one for each node.
  - name: clockskew.fleet
    interval: 10s
    rules:
      - record: cluster:clockskew_budget_seconds:min
        expr: min by (cluster) (clockskew_budget_seconds)

      # What one instance proves alone counts as the lesser of its last two scrapes, so that a blip
      # never pages, whatever the scrape interval.
      - record: cluster:clockskew_offset_spread_seconds:lower_bound
        expr: |
          max by (cluster) (
              max by (cluster) (
                  clockskew_offset_spread_lower_bound_seconds
                -
                  clamp_min(idelta(clockskew_offset_spread_lower_bound_seconds[150s]), 0)
              )
            or
              cluster_id:clockskew_offset_spread_seconds:lower_bound
          )

      - record: cluster:clockskew_offset_spread_seconds:over_budget
        expr: |
          max by (cluster) (cluster:clockskew_offset_spread_seconds:lower_bound)
            > min by (cluster) (cluster:clockskew_budget_seconds:min)

      # The instance whose last scrape proves most, if that is over budget.
      - record: instance:clockskew_offset_spread_seconds:widest
        expr: |
          max by (cluster, instance) (topk by (cluster) (1, clockskew_offset_spread_lower_bound_seconds))
            > on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min)

      - record: cluster_scope:clockskew_verdict_code:max
        expr: max by (cluster, scope) (clockskew_verdict_code{scope!="zone"})

      # 0 within budget, 1 unknown, 2 over budget: the exit codes of `check`. Within needs every
      # node to say so, and a bound for the pairs that do not probe each other.
      - record: cluster:clockskew_verdict:code
        expr: |2
            2 * group by (cluster) (
              cluster:clockskew_offset_spread_seconds:lower_bound
                > on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min)
            )
          or
            (
                max by (cluster) (cluster_scope:clockskew_verdict_code:max{scope="cluster"}) == 0
              and on (cluster)
                cluster:clockskew_coverage:ratio >= 1
              and on (cluster)
                cluster:clockskew_offset_spread_seconds:upper_bound
                  <= on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min)
            )
          or
            group by (cluster) (cluster:clockskew_budget_seconds:min or cluster:clockskew_targets:count)

      # 0 when the cluster is within budget, or each zone is and every pair of zones is in order.
      - record: cluster:clockskew_ordering_verdict:code
        expr: |2
            max by (cluster) (cluster:clockskew_verdict:code) != 1
          or
            (
                max by (cluster) (cluster_scope:clockskew_verdict_code:max{scope="ordering"}) == 0
              and on (cluster)
                cluster:clockskew_zones_in_order:count
            )
          or
            group by (cluster) (cluster:clockskew_verdict:code)

      - record: instance:clockskew_outlier_offset_seconds:max
        expr: |
          max by (cluster, instance) (
            clockskew_node_outlier_offset_seconds or on (cluster, instance) instance:clockskew_older_outlier_offset_seconds:max
          )

      - record: instance:clockskew_simulated_offset_seconds:max
        expr: max by (cluster, instance) (clockskew_simulated_offset_seconds != 0)

      # Each zone against its own NTP servers. The sharpest host gives each end. Where hosts
      # contradict each other the ends cross, and the interval spans both claims.
      - record: zone_end:clockskew_tier_offset_seconds:sharpest
        expr: max by (cluster, clock_zone) (clockskew_zone_tier_offset_lower_bound_seconds)
        labels: {end: lower}

      - record: zone_end:clockskew_tier_offset_seconds:sharpest
        expr: min by (cluster, clock_zone) (clockskew_zone_tier_offset_upper_bound_seconds)
        labels: {end: upper}

      - record: cluster_zone:clockskew_tier_offset_seconds:lower_bound
        expr: min by (cluster, clock_zone) (zone_end:clockskew_tier_offset_seconds:sharpest)

      - record: cluster_zone:clockskew_tier_offset_seconds:upper_bound
        expr: max by (cluster, clock_zone) (zone_end:clockskew_tier_offset_seconds:sharpest)

      # Only zones that are over the budget from another, and not proven the closer of the two to
      # its servers. The value is the bound nearest zero.
      - record: cluster_zone:clockskew_off_tier_seconds:proven
        expr: |2
            max by (cluster, clock_zone) (
                cluster_zone:clockskew_tier_offset_seconds:lower_bound > 0
                  > on (cluster) group_left ()
                    min by (cluster) (cluster_zone:clockskew_tier_offset_seconds:upper_bound)
                    + min by (cluster) (cluster:clockskew_budget_seconds:min)
              and on (cluster, clock_zone)
                cluster_zone:clockskew_tier_offset_seconds:upper_bound
                  >= on (cluster) group_left ()
                    - min by (cluster) (cluster_zone:clockskew_tier_offset_seconds:upper_bound)
            )
          or
            min by (cluster, clock_zone) (
                cluster_zone:clockskew_tier_offset_seconds:upper_bound < 0
                  < on (cluster) group_left ()
                    max by (cluster) (cluster_zone:clockskew_tier_offset_seconds:lower_bound)
                    - min by (cluster) (cluster:clockskew_budget_seconds:min)
              and on (cluster, clock_zone)
                cluster_zone:clockskew_tier_offset_seconds:lower_bound
                  <= on (cluster) group_left ()
                    - max by (cluster) (cluster_zone:clockskew_tier_offset_seconds:lower_bound)
            )

      # The peer zone's clocks minus this zone's.
      - record: zone_pair:clockskew_skew_seconds:median
        expr: quantile by (cluster, clock_zone, peer_zone) (0.5, clockskew_zone_skew_seconds)

      - record: zone_pair:clockskew_skew_error_seconds:median
        expr: quantile by (cluster, clock_zone, peer_zone) (0.5, clockskew_zone_skew_error_seconds)

      # Whom the page names: `suspect` is ahead of `against` by the value, or behind if that is
      # negative. The first kind that a cluster has wins: outliers, zones off their tier, zones
      # proven apart, or the extremes on the reference that proves most.
      - record: suspect:clockskew_offset_seconds:proven
        expr: |
          max by (cluster, suspect, against) (
              label_replace(instance:clockskew_outlier_offset_seconds:max, "suspect", "$1", "instance", "(.*)")
            or on (cluster)
              label_replace(label_replace(
                cluster_zone:clockskew_off_tier_seconds:proven,
              "suspect", "Zone $1", "clock_zone", "(.*)"), "against", "its NTP servers", "", "")
            or on (cluster)
              label_replace(label_replace(
                  max by (cluster, clock_zone, peer_zone) (zone_pair:clockskew_skew_seconds:median)
                -
                  max by (cluster, clock_zone, peer_zone) (zone_pair:clockskew_skew_error_seconds:median)
                > on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min),
              "suspect", "Zone $1", "peer_zone", "(.*)"), "against", "zone $1", "clock_zone", "(.*)")
            or on (cluster)
              topk by (cluster) (1, suspect:clockskew_reference_gap_seconds:max)
          )

      # Present while a page may be on its way and nothing has been sent about the fault. Its other
      # symptoms wait for that, not for a time, so their order holds at any interval. It reads the
      # scrapes, because vmalert would show it a recorded series an evaluation late.
      - record: cluster_page:clockskew_due:info
        expr: |
          group by (cluster, page) (
              label_replace(
                max by (cluster) (clockskew_offset_spread_lower_bound_seconds)
                  > min by (cluster) (cluster:clockskew_budget_seconds:min),
              "page", "ClockSkewOverBudget", "", "")
            or on (cluster)
              label_replace(cluster_zone:clockskew_off_tier_seconds:proven, "page", "ClockSkewZoneOffTier", "", "")
          )
          unless on (cluster) ALERTS{
            alertname=~"ClockSkew(OverBudget|ZoneOffTier|Excursion|StampingAhead|Step|Jump)", alertstate="firing"
          }

      # The next three remember what an open page has said, each by reading its own last result.
      # This is the spread at which it fired.
      - record: cluster:clockskew_paged_spread_seconds:first
        expr: |
          max by (cluster) (
              cluster:clockskew_paged_spread_seconds:first and on (cluster) ALERTS{alertname="ClockSkewOverBudget", alertstate="firing"}
            or on (cluster)
              cluster:clockskew_offset_spread_seconds:over_budget
          )

      # The highest spread since, as a multiple of that.
      - record: cluster:clockskew_paged_spread_growth:ratio
        expr: |
          max by (cluster) (
              cluster:clockskew_paged_spread_growth:ratio
            or
              label_replace(
                  max by (cluster) (cluster:clockskew_offset_spread_seconds:over_budget)
                / max by (cluster) (cluster:clockskew_paged_spread_seconds:first),
              "kind", "now", "", "")
          )
          and on (cluster) ALERTS{alertname="ClockSkewOverBudget", alertstate="firing"}

      # The outliers that it named, until each has been right for five minutes. The vote can come
      # after the page, so its first names count too if they are about the size that paged.
      - record: instance:clockskew_paged_outlier:info
        expr: |
          group by (cluster, instance) (
              instance:clockskew_outlier_offset_seconds:max
              unless on (cluster) ALERTS{alertname="ClockSkewOverBudget", alertstate="firing"}
            or
              instance:clockskew_paged_outlier:info
              and on (cluster) ALERTS{alertname="ClockSkewOverBudget", alertstate="firing"}
              and on (cluster, instance) (
                last_over_time(instance:clockskew_outlier_offset_seconds:max[5m]) or instance:clockskew_unsettled:info
              )
            or
              abs(instance:clockskew_outlier_offset_seconds:max)
                / on (cluster) group_left () max by (cluster) (cluster:clockskew_paged_spread_seconds:first) > 1 / 3 < 3
              unless on (cluster) instance:clockskew_paged_outlier:info
          )

      # Who keeps the page open once the proof has gone. The value is its last offset, or 0 if the
      # vote never named it. A page that named nobody waits for every peer that fell silent. It
      # repeats the page's own test, so that on vmalert it begins an evaluation after that ends.
      - record: suspect:clockskew_unsettled_offset_seconds:last
        expr: |
          max by (cluster, suspect) (
              label_replace(
                  last_over_time(instance:clockskew_outlier_offset_seconds:max[1h])
                  and on (cluster, instance) instance:clockskew_unsettled:info
                or on (cluster)
                  0 * instance:clockskew_unsettled:info,
              "suspect", "$1", "instance", "(.*)")
            or on (cluster)
              label_replace(0 * peer:clockskew_fell_silent:info, "suspect", "$1", "peer", "(.*)")
              unless on (cluster) instance:clockskew_paged_outlier:info
          )
          unless on (cluster)
            max by (cluster) (cluster:clockskew_offset_spread_seconds:lower_bound)
              > min by (cluster) (cluster:clockskew_budget_seconds:min)

  # Tells a proof that was lost from a clock that recovered, for an hour after the last proof.
  # The page outlasts its proof by a minute, which gives this group time.
  - name: clockskew.evidence
    interval: 30s
    rules:
      # Peers that stopped answering while skew was proven, for as long as they are listed and down.
      - record: peer:clockskew_fell_silent:info
        expr: |
          group by (cluster, peer) (clockskew_peer_down_info)
          and on (cluster) last_over_time(cluster:clockskew_offset_spread_seconds:over_budget[1h])
          unless on (cluster, peer) (
            (
                clockskew_peer_down_info offset 90s
              or
                clockskew_peer_down_info unless on (cluster) last_over_time(cluster:clockskew_offset_spread_seconds:over_budget[90s])
            )
            unless on (cluster, peer) last_over_time(peer:clockskew_fell_silent:info[1h])
          )

      # The hosts behind a proof, until they are measured right or have left. Right is when no more
      # of a host's peers are down than are within budget, and the rest are not all too vague.
      # Peers and targets have different names, so a host has left when the peers that fell silent
      # are down no more or, if none did, when it is no longer a target.
      - record: instance:clockskew_unsettled:info
        expr: |
          group by (cluster, instance) (
              last_over_time(instance:clockskew_outlier_offset_seconds:max[90s])
            or on (cluster) (
                 label_replace(last_over_time(suspect:clockskew_reference_gap_seconds:max[90s]), "instance", "$1", "suspect", "(.*)")
              or label_replace(last_over_time(suspect:clockskew_reference_gap_seconds:max[90s]), "instance", "$1", "against", "(.*)")
              or last_over_time(instance:clockskew_offset_spread_seconds:widest[90s])
            )
            or
              instance:clockskew_unsettled:info
          )
          and on (cluster, instance) (
              up{job="clockskew"}
            or
              last_over_time(instance:clockskew_outlier_offset_seconds:max[1h]) and on (cluster) peer:clockskew_fell_silent:info
          )
          and on (cluster) last_over_time(cluster:clockskew_offset_spread_seconds:over_budget[1h])
          unless on (cluster) (
            last_over_time(peer:clockskew_fell_silent:info[2m]) unless on (cluster) peer:clockskew_fell_silent:info
          )
          unless on (cluster, instance) (
            sum by (cluster, instance) (
                max by (cluster, instance) (clockskew_peers{state="within"})
              or
                - group by (cluster, instance, peer) (clockskew_peer_down_info)
            ) >= 0
            unless on (cluster, instance) (
              clockskew_peers{state="unknown"} > 0
              unless on (cluster, instance) (clockskew_peers{state="within"} > 0 or instance:clockskew_outlier_offset_seconds:max)
              unless on (cluster) cluster_scope:clockskew_verdict_code:max{scope="ordering"} == 0
            )
          )

  # Slow to change: a reference's bounds cover over a minute anyway.
  - name: clockskew.references
    interval: 30s
    rules:
      # Exporters bound their clocks against a few common references, over a whole minute. Bounds
      # from different scrapes so overlap in time, however the reference moves.
      - record: zone_id:clockskew_reference_offset_seconds:highest_lower_bound
        expr: max by (cluster, clock_zone, id) (clockskew_reference_offset_lower_bound_seconds)

      - record: zone_id:clockskew_reference_offset_seconds:lowest_upper_bound
        expr: min by (cluster, clock_zone, id) (clockskew_reference_offset_upper_bound_seconds)

      # The spread proven among the instances that share a reference, however wrong that one is.
      - record: cluster_id:clockskew_offset_spread_seconds:lower_bound
        expr: |2
            max by (cluster, id) (zone_id:clockskew_reference_offset_seconds:highest_lower_bound)
          -
            min by (cluster, id) (zone_id:clockskew_reference_offset_seconds:lowest_upper_bound)
          > 0

      # The two hosts behind the widest of those, if it is over budget.
      - record: suspect:clockskew_reference_gap_seconds:max
        expr: |
          topk by (cluster) (1,
              label_replace(
                topk by (cluster, id) (1, clockskew_reference_offset_lower_bound_seconds),
              "suspect", "$1", "instance", "(.*)")
            - on (cluster, id) group_left (against)
              label_replace(
                bottomk by (cluster, id) (1, clockskew_reference_offset_upper_bound_seconds),
              "against", "$1", "instance", "(.*)")
            > on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min)
          )

      - record: cluster:clockskew_offset_spread_peak_seconds:max
        expr: max by (cluster) (clockskew_offset_spread_peak_seconds)

      - record: zone_pair:clockskew_round_trip_seconds:median
        expr: quantile by (cluster, clock_zone, peer_zone) (0.5, clockskew_zone_round_trip_seconds)

      - record: cluster_zone:clockskew_offset_spread_seconds:lower_bound
        expr: |
          clamp_min(max by (cluster, clock_zone) (
              max by (cluster, clock_zone, id) (zone_id:clockskew_reference_offset_seconds:highest_lower_bound{clock_zone!=""})
            -
              min by (cluster, clock_zone, id) (zone_id:clockskew_reference_offset_seconds:lowest_upper_bound)
          ), 0)

      # The worst that a zone's nodes say of it. Absent when all say within, which keeps the join small.
      - record: cluster_zone:clockskew_bad_verdict_code:max
        expr: |
          max by (cluster, clock_zone) (
            clockskew_zone_info * on (cluster, instance) group_left ()
              max by (cluster, instance) (clockskew_verdict_code{scope="zone"} > 0)
          )

      # An older exporter gives neither zone nor verdict. It could be in any zone, so none is within.
      - record: cluster_zone:clockskew_verdict:code
        expr: |2
            2 * group by (cluster, clock_zone) (
              cluster_zone:clockskew_offset_spread_seconds:lower_bound
                > on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min)
            )
          or
            max by (cluster, clock_zone) (cluster_zone:clockskew_bad_verdict_code:max)
          or
            0 * group by (cluster, clock_zone) (
                cluster_zone:clockskew_offset_spread_seconds:upper_bound
                  <= on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min)
              and on (cluster)
                max by (cluster) (cluster:clockskew_verdicts:count)
                  >= max by (cluster) (cluster:clockskew_exporters:count)
            )
          or
            group by (cluster, clock_zone) (cluster_zone:clockskew_targets:count)

  # What a good verdict rests on, besides the nodes' own. No page waits for these.
  - name: clockskew.bounds
    interval: 1m
    rules:
      - record: cluster:clockskew_exporters:count
        expr: count by (cluster) (group by (cluster, instance) (clockskew_budget_seconds))

      - record: cluster:clockskew_verdicts:count
        expr: count by (cluster) (group by (cluster, instance) (clockskew_verdict_code{scope="zone"}))

      # An older exporter gives its outlier no size. The distance from the median serves, where
      # its sign is proven.
      - record: instance:clockskew_older_outlier_offset_seconds:max
        expr: |
          max by (cluster, instance) (
              clockskew_node_offset_seconds
            and
              abs(clockskew_node_offset_seconds and clockskew_node_outlier == 1) > clockskew_node_offset_error_seconds
            unless on (cluster, instance)
              clockskew_node_outlier_offset_seconds
          )

      - record: cluster:clockskew_targets:count
        expr: |
          count by (cluster) (
            group by (cluster, instance) (up{job="clockskew"} or clockskew_budget_seconds)
          )

      - record: zone_id:clockskew_instances:count
        expr: |
          count by (cluster, clock_zone, id) (
            group by (cluster, clock_zone, id, instance) (clockskew_reference_offset_lower_bound_seconds)
          )

      - record: cluster_id:clockskew_instances:count
        expr: sum by (cluster, id) (max by (cluster, clock_zone, id) (zone_id:clockskew_instances:count))

      - record: zone_id:clockskew_reference_offset_seconds:lowest_lower_bound
        expr: min by (cluster, clock_zone, id) (clockskew_reference_offset_lower_bound_seconds)

      - record: zone_id:clockskew_reference_offset_seconds:highest_upper_bound
        expr: max by (cluster, clock_zone, id) (clockskew_reference_offset_upper_bound_seconds)

      # The share of targets that can be compared through one reference. Older exporters have none.
      - record: cluster:clockskew_coverage:ratio
        expr: |2
            max by (cluster) (cluster_id:clockskew_instances:count)
              / max by (cluster) (cluster:clockskew_targets:count)
            and on (cluster) cluster:clockskew_offset_spread_seconds:lower_bound
          or
            0 * max by (cluster) (cluster:clockskew_targets:count)

      # Only a reference that every exporter measures bounds the spread from above. Without one
      # the series is absent. An instance's own bound adds the peers that are not scraped.
      - record: cluster:clockskew_offset_spread_seconds:upper_bound
        expr: |
          max by (cluster) (
              bottomk by (cluster) (1,
                  max by (cluster, id) (zone_id:clockskew_reference_offset_seconds:highest_upper_bound)
                -
                  min by (cluster, id) (zone_id:clockskew_reference_offset_seconds:lowest_lower_bound)
                and on (cluster, id)
                  cluster_id:clockskew_instances:count
                    >= on (cluster) group_left () max by (cluster) (cluster:clockskew_exporters:count)
              )
            or
              max by (cluster) (clockskew_offset_spread_upper_bound_seconds)
          )
          and on (cluster) cluster:clockskew_offset_spread_seconds:lower_bound
          and on (cluster) max by (cluster) (cluster_id:clockskew_instances:count)
            >= max by (cluster) (cluster:clockskew_exporters:count)

      # The widest estimate of any one instance, or what is proven across instances if that is more.
      - record: cluster:clockskew_offset_spread_seconds:max
        expr: |
          max by (cluster) (
              label_replace(max by (cluster) (clockskew_offset_spread_seconds), "kind", "estimate", "", "")
            or
              cluster:clockskew_offset_spread_seconds:lower_bound
          )

      # A target that cannot be scraped stays in the zone that it last gave.
      - record: instance_zone:clockskew_down:info
        expr: |
          group by (cluster, clock_zone, instance) (
            (last_over_time(clockskew_zone_info[3m]) or instance_zone:clockskew_down:info)
            and on (cluster, instance) up{job="clockskew"} == 0
          )

      - record: cluster_zone:clockskew_targets:count
        expr: |
          count by (cluster, clock_zone) (
            group by (cluster, clock_zone, instance) (clockskew_zone_info or instance_zone:clockskew_down:info)
          )

      - record: cluster_zone:clockskew_offset_spread_seconds:upper_bound
        expr: |
          min by (cluster, clock_zone) (
              max by (cluster, clock_zone, id) (zone_id:clockskew_reference_offset_seconds:highest_upper_bound)
            -
              min by (cluster, clock_zone, id) (zone_id:clockskew_reference_offset_seconds:lowest_lower_bound)
            and on (cluster, clock_zone, id)
              zone_id:clockskew_instances:count >= on (cluster, clock_zone) group_left ()
                max by (cluster, clock_zone) (cluster_zone:clockskew_targets:count)
          )

      # The peers that were measured speak for their zone only by more than its spread.
      - record: zone_pair:clockskew_order_margin_seconds:min
        expr: |2
            min by (cluster, clock_zone, peer_zone) (
              clockskew_order_margin_seconds
                * on (cluster, instance) group_left (clock_zone) topk by (cluster, instance) (1, clockskew_zone_info)
            )
          - on (cluster, peer_zone) group_left ()
            max by (cluster, peer_zone) (
              label_replace(cluster_zone:clockskew_offset_spread_seconds:upper_bound, "peer_zone", "$1", "clock_zone", "(.*)")
            )

      # The number of zones, when every target is in one, each is within budget, and each is ordered
      # against every other or within budget of it. Not every host need probe the other zone, so
      # this zone's own spread counts against the margin too.
      - record: cluster:clockskew_zones_in_order:count
        expr: |2
            count by (cluster) (
              max by (cluster, clock_zone) (cluster_zone:clockskew_offset_spread_seconds:upper_bound)
                <= on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min)
            )
          == count by (cluster) (group by (cluster, clock_zone) (cluster_zone:clockskew_targets:count))
          and on (cluster)
            sum by (cluster) (max by (cluster, clock_zone) (cluster_zone:clockskew_targets:count))
              >= max by (cluster) (cluster:clockskew_targets:count)
          and on (cluster)
            count by (cluster) (group by (cluster, clock_zone, peer_zone) (
                zone_pair:clockskew_order_margin_seconds:min > on (cluster, clock_zone) group_left ()
                  max by (cluster, clock_zone) (cluster_zone:clockskew_offset_spread_seconds:upper_bound)
              or
                  abs(max by (cluster, clock_zone, peer_zone) (zone_pair:clockskew_skew_seconds:median))
                + max by (cluster, clock_zone, peer_zone) (zone_pair:clockskew_skew_error_seconds:median)
                + on (cluster, clock_zone) group_left ()
                  max by (cluster, clock_zone) (cluster_zone:clockskew_offset_spread_seconds:upper_bound)
                + on (cluster, peer_zone) group_left () max by (cluster, peer_zone) (
                  label_replace(cluster_zone:clockskew_offset_spread_seconds:upper_bound, "peer_zone", "$1", "clock_zone", "(.*)")
                )
                <= on (cluster) group_left () min by (cluster) (cluster:clockskew_budget_seconds:min)
            ))
            >= count by (cluster) (group by (cluster, clock_zone) (cluster_zone:clockskew_targets:count)) ^ 2
              - count by (cluster) (group by (cluster, clock_zone) (cluster_zone:clockskew_targets:count))

  # For your own queries. No rule reads these, so a large fleet can delete the group.
  - name: clockskew.instances
    interval: 4m
    rules:
      - record: instance:clockskew_offset_spread_seconds:lower_bound
        expr: |
          max by (cluster, instance) (
              clockskew_offset_spread_lower_bound_seconds
            -
              clamp_min(idelta(clockskew_offset_spread_lower_bound_seconds[150s]), 0)
          )

      # Bounds on this instance's clock minus the reference `id`, with its name where that is exported.
      - record: instance_id:clockskew_offset_seconds:lower_bound
        expr: |
          min by (cluster, instance, peer, id) (
              clockskew_peer_info * ignoring (peer, clock_zone) group_left () clockskew_reference_offset_lower_bound_seconds
            or on (cluster, instance, id)
              clockskew_reference_offset_lower_bound_seconds
          )

      - record: instance_id:clockskew_offset_seconds:upper_bound
        expr: |
          max by (cluster, instance, peer, id) (
              0 * instance_id:clockskew_offset_seconds:lower_bound
            + on (cluster, instance, id) group_left ()
              max by (cluster, instance, id) (clockskew_reference_offset_upper_bound_seconds)
          )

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

  # Every replica sees the same write, so these take the highest count and never the sum. The
  # series that they read are absent until a table has had a future write.
  - name: clockskew.commit_log
    interval: 10s
    rules:
      - record: table:clockskew_write_lead_peak_seconds:max
        expr: max by (cluster, keyspace, table) (clockskew_write_lead_peak_seconds)

      # The number of scrapes that brought new future writes.
      - record: table:clockskew_writes_future:changes5m
        expr: max by (cluster, keyspace, table) (changes(clockskew_writes_future_total[5m]) > 0)

      - record: table:clockskew_writes_shadowed:max
        expr: max by (cluster, keyspace, table) (clockskew_writes_superseded_total{kind="shadowed"} > 0)

      # `increase` misses a counter that is born at 1. A counter with no recent past counts whole,
      # unless it is merely back after a gap: no higher than before, and with no recent lead.
      - record: table:clockskew_writes_shadowed:increase2m
        expr: |2
            max by (cluster, keyspace, table) (
                  clockskew_writes_superseded_total{kind="shadowed"}
                - last_over_time(clockskew_writes_superseded_total{kind="shadowed"}[2m] offset 2m) > 0
              or
                clockskew_writes_superseded_total{kind="shadowed"} > 0
                  < last_over_time(clockskew_writes_superseded_total{kind="shadowed"}[2m] offset 2m)
            )
          or
            max by (cluster, keyspace, table) (
              clockskew_writes_superseded_total{kind="shadowed"} > 0
              unless last_over_time(clockskew_writes_superseded_total{kind="shadowed"}[2m] offset 2m)
            )
            unless on (cluster, keyspace, table) (
              max by (cluster, keyspace, table) (clockskew_writes_superseded_total{kind="shadowed"})
                <= max by (cluster, keyspace, table) (max_over_time(table:clockskew_writes_shadowed:max[1d] offset 2m))
              unless on (cluster, keyspace, table) table:clockskew_write_lead_peak_seconds:max
            )
