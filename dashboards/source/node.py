"""The node dashboard: everything that one exporter knows."""

from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.common import BigValueTextMode

from frame import EXPORTERS, clock_events, dashboard, variable
from panels import (
    COUNT,
    PER_SECOND,
    PPM,
    SECONDS,
    Panels,
    finding,
    graph,
    grid,
    lay_out,
    number,
    state,
)

NODE = f'{EXPORTERS}, instance="$instance"'


def own(metric: str, *matchers: str) -> str:
    return f"clockskew_{metric}{{{', '.join([NODE, *matchers])}}}"


def rate(metric: str) -> str:
    return f"rate({own(metric)}[$__rate_interval])"


def against_budget(legend: str, value: str, error: str) -> dict[str, str]:
    return {
        legend: value,
        "lower bound": f"{value} - {error}",
        "upper bound": f"{value} + {error}",
        "budget": own("budget_seconds"),
        "-budget": f"-{own('budget_seconds')}",
    }


def summary() -> Panels:
    return [
        state(
            "Vote",
            "Whether this clock is proven over budget against most of its peers.",
            {0: ("Not named", "text"), 1: ("Outlier", "red")},
            own("node_outlier"),
        ),
        number(
            "Offset",
            "This clock minus the median of its peers. Positive is ahead.",
            SECONDS,
            {"offset": own("node_offset_seconds")},
        ),
        finding(
            "Time to budget",
            "When the drift will take this clock over budget against a peer.",
            SECONDS,
            {"time left": own("node_time_to_budget_seconds")},
            none="No forecast",
            reporting=own("budget_seconds"),
        ),
        number(
            "Peers",
            "Probed peers by verdict.",
            COUNT,
            {"{{state}}": own("peers")},
        ).span(8),
        number(
            "Trusted time",
            "What stored timestamps are compared with.",
            COUNT,
            {"{{source}}": f"{own('trusted_time_source')} == 1"},
        ).text_mode(BigValueTextMode.NAME),
        graph(
            "Offset from the median",
            "The truth lies in the band.",
            SECONDS,
            against_budget("offset", own("node_offset_seconds"), own("node_offset_error_seconds")),
        ),
        graph(
            "Skew of each peer",
            "The peer's clock minus this one. When all move together, this clock moved.",
            SECONDS,
            {"{{peer}}": own("relative_skew_seconds")},
        ).axis_centered_zero(True),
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
        graph(
            "NTP servers",
            "Each server's clock minus this one.",
            SECONDS,
            {"{{server}}": own("ntp_offset_seconds")},
        ).axis_centered_zero(True),
    ]


def kernel() -> Panels:
    return [
        state(
            "Time daemon",
            "Whether a daemon keeps resetting the kernel's maximum error.",
            {0: ("Stopped", "red"), 1: ("Steering", "green")},
            own("time_daemon_up"),
        ),
        state(
            "Kernel flag",
            "chrony sets this only with rtcsync, and the kernel takes hours to clear it.",
            {0: ("Unsynchronised", "yellow"), 1: ("Synchronised", "text")},
            own("kernel_synchronised"),
        ),
        state(
            "Leap second",
            "What the kernel will do at midnight UTC.",
            {-1: ("Delete", "yellow"), 0: ("None", "text"), 1: ("Insert", "yellow")},
            own("kernel_leap_pending"),
        ),
        number(
            "Clock source",
            "The counter that the kernel reads.",
            COUNT,
            {"{{clocksource}}": own("kernel_clocksource_info")},
        ).text_mode(BigValueTextMode.NAME),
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
        ).min(0),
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
            "The last failure of each peer that is down.",
            COUNT,
            f"group by (peer, reason) ({own('peer_down_info')})",
        ).span(8),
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
            variable("peer", own("peer_up"))
            .multi(True)
            .include_all(True)
            .current(model.VariableOption(text="All", value="$__all"))
        )
        .annotations(clock_events(NODE))
    )
    rows = {"This clock": kernel(), "Probe health": probes(), "Peers with error bands": peers()}
    return lay_out(node, summary(), rows)
