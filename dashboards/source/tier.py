"""Both dashboards' panels about NTP servers."""

from grafana_foundation_sdk.models.common import BigValueTextMode

from frame import BUDGET, EXPORTERS, own
from panels import NO_SERVERS, RATIO, SECONDS, Panels, against_budget, graph, state

SERVERS = 20
NO_TIER = "No server measured, or they disagree"


def of_fleet() -> Panels:
    def worst(metric: str) -> str:
        return f"max(clockskew_ntp_offset_spread_{metric}{{{EXPORTERS}}})"

    from_tier = f"clockskew_ntp_cluster_offset_seconds{{{EXPORTERS}}}"
    up = f"clockskew_ntp_up{{{EXPORTERS}}}"
    # Hosts may each have a server of their own.
    most_used = f"topk({SERVERS}, count by (server) ({up} @ end()))"

    return [
        graph(
            "Tier offset",
            "Each NTP server's clock minus the hosts', as the median host sees it. "
            f"Shows the {SERVERS} servers that most hosts use.",
            SECONDS,
            {
                "all servers": f"-quantile(0.5, {from_tier})",
                "{{server}}": "quantile by (server) "
                f"(0.5, clockskew_ntp_offset_seconds{{{EXPORTERS}}}) and {most_used}",
            },
        )
        .axis_centered_zero(True)
        .no_value(NO_TIER)
        .span(8),
        graph(
            "Tier spread",
            "Fastest minus slowest usable server, as the host that sees most has it.",
            SECONDS,
            {
                "spread": worst("seconds"),
                "lower bound": worst("lower_bound_seconds"),
                "upper bound": worst("upper_bound_seconds"),
                "budget": BUDGET,
            },
        )
        .min(0)
        .span(8),
        graph(
            "Tier reachability",
            "The share of hosts that can use each server.",
            RATIO,
            {
                "all servers": f'sum(clockskew_ntp_servers{{{EXPORTERS}, state="usable"}})'
                f" / (sum(clockskew_ntp_servers{{{EXPORTERS}}}) > 0)",
                "{{server}}": f"avg by (server) ({up}) and {most_used}",
            },
        )
        .min(0)
        .max(1)
        .span(8),
    ]


def of_node() -> Panels:
    root_distance = f"{own('ntp_root_delay_seconds')} / 2 + {own('ntp_root_dispersion_seconds')}"
    return [
        graph(
            "Offset from the tier",
            "The median of the near clocks minus this host's servers. On their word, the truth "
            "lies in the band, which includes their root distance. There is none while they "
            "disagree.",
            SECONDS,
            against_budget(
                "offset", own("ntp_cluster_offset_seconds"), own("ntp_cluster_offset_error_seconds")
            ),
        ),
        graph(
            "NTP servers",
            "Each server's clock minus this one, and each address of a name that has several.",
            SECONDS,
            {
                "{{server}}": own("ntp_offset_seconds"),
                "{{server}} {{address}}": own("ntp_address_offset_seconds"),
            },
        )
        .axis_centered_zero(True)
        .no_value(NO_SERVERS),
        graph(
            "Root distance",
            "How far each server says that it may be from true time: half its root delay, plus "
            "its root dispersion. It cannot vouch for less.",
            SECONDS,
            {"{{server}}": root_distance},
        )
        .min(0)
        .no_value(NO_SERVERS)
        .span(8),
        graph(
            "Precision",
            "How finely each server says that it reads its clock. It is part of the error.",
            SECONDS,
            {"{{server}}": own("ntp_precision_seconds")},
        )
        .min(0)
        .no_value(NO_SERVERS)
        .span(8),
        state(
            "Witnesses",
            "A server on this host that follows only its own clock says nothing of true time.",
            {0: ("No witness", "yellow"), 1: ("Witness", "text")},
            {"{{server}}": own("ntp_witness")},
        )
        .text_mode(BigValueTextMode.VALUE_AND_NAME)
        .span(8)
        .height(8),
    ]
