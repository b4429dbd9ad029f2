"""The node dashboard: everything that one exporter knows."""

from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.common import BigValueTextMode

import tier
import zones
from frame import EXPORTERS, NODE, clock_events, dashboard, own, variable
from panels import (
    COUNT,
    NO_PEERS,
    PER_SECOND,
    PPM,
    SECONDS,
    Panels,
    against_budget,
    finding,
    graph,
    grid,
    lay_out,
    name,
    number,
    state,
)
from verdicts import scopes


def rate(metric: str) -> str:
    return f"rate({own(metric)}[$__rate_interval])"


def verdict(scope: str) -> str:
    code = own("verdict_code", f'scope="{scope}"')
    return f"max({code})"


def summary() -> Panels:
    no_zone = f'label_replace({own("budget_seconds")}, "clock_zone", "None", "", "")'
    return [
        scopes(verdict("cluster"), verdict("zone"), verdict("ordering")),
        state(
            "Vote",
            "Whether this clock is proven over budget against most of its near peers.",
            {0: ("Not named", "text"), 1: ("Outlier", "red")},
            {"vote": own("node_outlier")},
        ),
        number(
            "Offset",
            "This clock minus the median of its peers, or minus those who name it. Positive is "
            "ahead.",
            SECONDS,
            {"offset": f"{own('node_outlier_offset_seconds')} or {own('node_offset_seconds')}"},
        ),
        finding(
            "Time to budget",
            "When the drift will take this clock over budget against a peer.",
            SECONDS,
            {"time left": own("node_time_to_budget_seconds")},
            none="No forecast",
            reporting=own("budget_seconds"),
        ),
        name(
            "Zone",
            "The zone that this host is in.",
            f"{own('zone_info')} or on () {no_zone}",
            "clock_zone",
        ),
        number(
            "Peers",
            "Probed peers by verdict. Those in distant zones count as unknown.",
            COUNT,
            {"{{state}}": own("peers")},
        ).span(8),
        number(
            "Servers",
            "Addresses of NTP servers, by state.",
            COUNT,
            {"{{state}}": own("ntp_servers")},
        ).span(8),
        name(
            "Trusted time",
            "What stored timestamps are compared with.",
            f"{own('trusted_time_source')} == 1",
            "source",
        ),
        graph(
            "Offset from the median",
            "The truth lies in the band. Peers in distant zones widen it; the references are near.",
            SECONDS,
            against_budget("offset", own("node_offset_seconds"), own("node_offset_error_seconds")),
        ),
        graph(
            "Offset from the references",
            "Bounds on this clock minus each clock that the whole zone compares itself with, over "
            "the last minute. The fleet's spread is made of these.",
            SECONDS,
            {
                "{{id}} at least": own("reference_offset_lower_bound_seconds"),
                "{{id}} at most": own("reference_offset_upper_bound_seconds"),
            },
        ).axis_centered_zero(True),
        graph(
            "Skew of each peer",
            "The peer's clock minus this one. When all move together, this clock moved.",
            SECONDS,
            {"{{peer}}": own("relative_skew_seconds")},
        )
        .no_value(NO_PEERS)
        .axis_centered_zero(True),
        graph(
            "Drift",
            "How fast each peer gains on this clock, and this clock on the median. "
            "50 ppm is 3 ms a minute.",
            PPM,
            {
                "{{peer}}": f"1e6 * {own('peer_drift_ratio')}",
                "this node": f"1e6 * {own('node_drift_ratio')}",
            },
        ).axis_centered_zero(True),
    ]


def kernel() -> Panels:
    return [
        state(
            "Time daemon",
            "Whether a daemon keeps resetting the kernel's maximum error.",
            {0: ("Stopped", "red"), 1: ("Steering", "green")},
            {"daemon": own("time_daemon_up")},
        ),
        state(
            "Kernel flag",
            "chrony sets this only with rtcsync, and the kernel takes hours to clear it.",
            {0: ("Unsynchronised", "yellow"), 1: ("Synchronised", "text")},
            {"flag": own("kernel_synchronised")},
        ),
        state(
            "Leap second",
            "What the kernel will do at midnight UTC.",
            {-1: ("Delete", "yellow"), 0: ("None", "text"), 1: ("Insert", "yellow")},
            {"leap": own("kernel_leap_pending")},
        ),
        name(
            "Clock source",
            "The counter that the kernel reads.",
            own("kernel_clocksource_info"),
            "clocksource",
        ),
        finding(
            "Last step",
            "The last time that this clock was set. Negative is backward.",
            SECONDS,
            {"step": own("clock_last_step_seconds")},
            none="None seen",
            reporting=own("budget_seconds"),
        ),
        finding(
            "Last jump",
            "Its last sudden move against all peers. A VM pause is negative.",
            SECONDS,
            {"jump": own("node_last_jump_seconds")},
            none="None seen",
            reporting=own("budget_seconds"),
        ),
        graph(
            "Maximum error",
            "The time daemon's own claim. It climbs steadily once the daemon stops.",
            SECONDS,
            {"maximum error": own("kernel_max_error_seconds")},
        ).span(8),
        graph(
            "Frequency correction",
            "The rate correction applied to this clock. Large values are a slew.",
            PPM,
            {"correction": f"1e6 * {own('kernel_frequency_ratio')}"},
        ).span(8),
        graph(
            "Future timestamps",
            "How far in the future a write stamped here lands.",
            SECONDS,
            {"{{cause}}": own("future_timestamp_seconds")},
        ).span(8),
    ]


def probes() -> Panels:
    return [
        graph(
            "Round trip",
            "Half of it is the error of the measurement.",
            SECONDS,
            {"{{peer}}": own("peer_round_trip_seconds")},
        )
        .no_value(NO_PEERS)
        .min(0),
        graph(
            "Probes",
            "Probes sent, and those that failed by reason.",
            PER_SECOND,
            {
                "sent": f"sum({rate('peer_probes_total')})",
                "{{reason}}": f"{rate('probe_failures_total')} > 0",
            },
        ).min(0),
        graph(
            "Requests received",
            "What the responder did with the packets on its port.",
            PER_SECOND,
            {"{{result}}": f"{rate('responder_requests_total')} > 0"},
        ).span(8),
        number(
            "Timestamping",
            "Peers by the best stamps of their last burst. Userspace stamps widen the error.",
            COUNT,
            {"{{mode}}": f"count by (mode) ({own('peer_timestamping_info')})"},
        )
        .text_mode(BigValueTextMode.VALUE_AND_NAME)
        .span(8)
        .height(8),
        grid(
            "Failing peers",
            "Why each peer is down, or answers and can never be proven within budget.",
            COUNT,
            f"group by (peer, reason) ({own('peer_down_info')} or {own('peer_doubt_info')})",
        )
        .no_value("None reported")
        .span(8),
    ]


def peers() -> Panels:
    # Grafana escapes the values of a multi-value variable for use in a regular expression.
    peer = 'peer=~"$peer"'
    skew, error = own("relative_skew_seconds", peer), own("relative_skew_error_seconds", peer)
    return [
        graph(
            "$peer",
            "This peer's clock minus the node's. The truth lies in the band.",
            SECONDS,
            against_budget("skew", skew, error),
        )
        .no_value(NO_PEERS)
        .repeat("peer")
        .repeat_direction("h")
        .max_per_row(4)
        .span(24)
    ]


def build() -> model.Dashboard:
    node = (
        dashboard("Node", "One host's clock against its peers and NTP servers.")
        .with_variable(variable("instance", f"up{{{EXPORTERS}}}"))
        .with_variable(
            variable("peer", own("relative_skew_seconds"))
            .multi(True)
            .include_all(True)
            .current(model.VariableOption(text="All", value="$__all"))
        )
        .annotations(clock_events(NODE))
    )
    rows = {
        "Other zones": zones.of_node(),
        "NTP tier": tier.of_node(),
        "This clock": kernel(),
        "Probe health": probes(),
        "Peers with error bands": peers(),
    }
    return lay_out(node, summary(), rows)
