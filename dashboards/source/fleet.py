"""The fleet dashboard. No panel draws more series as the fleet grows."""

from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.common import BigValueColorMode, BigValueTextMode

from frame import CLUSTER, EXPORTERS, clock_events, dashboard, node_link
from panels import (
    COUNT,
    RATIO,
    SECONDS,
    VERDICTS,
    Panels,
    color_lines,
    finding,
    graph,
    grid,
    lay_out,
    matrix,
    number,
    properties,
    state,
    thresholds,
)

BUDGET = f"cluster:clockskew_budget_seconds:min{{{CLUSTER}}}"
VERDICT = f"cluster:clockskew_verdict:code{{{CLUSTER}}}"
COVERAGE = f"cluster:clockskew_coverage:ratio{{{CLUSTER}}}"
OUTLIERS = f"instance:clockskew_outlier_offset_seconds:max{{{CLUSTER}}}"
NODE_OFFSET = f"clockskew_node_offset_seconds{{{EXPORTERS}}}"

EXTREMES = 10
# A full mesh at the default `peers.mesh_limit` fits whole.
MATRIX_SIDE = 33


def spread(kind: str) -> str:
    return f"cluster:clockskew_offset_spread_seconds:{kind}{{{CLUSTER}}}"


def highest(selector: str) -> str:
    """Chosen once for the whole time range: a plain topk would choose again at every step."""
    return f"topk({EXTREMES}, max_over_time({selector}[$__range] @ end()))"


def lowest(selector: str) -> str:
    return f"bottomk({EXTREMES}, min_over_time({selector}[$__range] @ end()))"


def verdict() -> Panels:
    return [
        state(
            "Verdict",
            "Within budget needs every target and peer measured, and the whole spread proven "
            "inside the budget. Sites far apart usually cannot tell.",
            VERDICTS,
            VERDICT,
        )
        .color_mode(BigValueColorMode.BACKGROUND)
        .span(6),
        number(
            "Proven spread",
            "The fastest clock leads the slowest by at least this much.",
            SECONDS,
            {"at least": spread("lower_bound"), "budget": BUDGET},
        ),
        finding(
            "Outliers",
            "Up to four of the clocks that the vote names. Positive is ahead.",
            SECONDS,
            {"{{instance}}": f"{OUTLIERS} and topk(4, abs({OUTLIERS}))"},
            none="None named",
            reporting=f"max(clockskew_node_outlier{{{EXPORTERS}}}) == 0",
        )
        .text_mode(BigValueTextMode.VALUE_AND_NAME)
        .data_links([node_link("__field.labels.instance")]),
        number(
            "Coverage",
            "The share of targets that can be compared through one shared peer.",
            RATIO,
            {"coverage": COVERAGE},
        ).thresholds(thresholds("yellow", (1, "green"))),
        number(
            "Time by verdict",
            "The share of the selected time range that had each verdict.",
            RATIO,
            {
                text.lower(): f"avg_over_time(({VERDICT} == bool {code})[$__range:])"
                for code, (text, _) in VERDICTS.items()
            },
        ).span(6),
    ]


def clocks() -> Panels:
    return [
        graph(
            "Spread",
            "Fastest minus slowest clock. The truth lies in the band, and the page fires when its "
            "lower edge passes the budget. The peak also shows what happened between scrapes.",
            SECONDS,
            {
                "spread": spread("max"),
                "lower bound": spread("lower_bound"),
                "upper bound": spread("upper_bound"),
                "peak": f"cluster:clockskew_offset_spread_peak_seconds:max{{{CLUSTER}}}",
                "budget": BUDGET,
            },
        ).min(0),
        graph(
            "Offset per node",
            f"Each clock minus the median, for the {EXTREMES} fastest and {EXTREMES} slowest in "
            "the time range. Click a line to open its node.",
            SECONDS,
            {
                "{{instance}}": f"{NODE_OFFSET} and "
                f"({highest(NODE_OFFSET)} or {lowest(NODE_OFFSET)})"
            },
        )
        .axis_centered_zero(True)
        .data_links([node_link("__field.labels.instance")]),
        pairs(),
    ]


def pairs() -> Builder[model.Panel]:
    rows = f"topk({MATRIX_SIDE}, abs({NODE_OFFSET}))"
    cells = (
        f"clockskew_relative_skew_seconds{{{EXPORTERS}}}"
        f" and ignoring (id) clockskew_peer_info{{{EXPORTERS}}} and on (instance) {rows}"
    )
    columns = f"topk({MATRIX_SIDE}, count by (peer) ({cells}))"
    return (
        matrix(
            "Node by node",
            "The column's clock minus the row's, as a share of the budget. These are estimates: "
            f"the node dashboard has their errors. Shows the {MATRIX_SIDE} nodes furthest off and "
            "the peers that most of them probe.",
            RATIO,
            f"max by (instance, peer) ({cells} and on (peer) {columns}) / scalar({BUDGET})",
            row="instance",
            column="peer",
        )
        .thresholds(thresholds("blue", (-1, "transparent"), (1, "orange")))
        .decimals(0)
        .override_by_field_type("string", properties({"links": [node_link("__value.raw").build()]}))
        .span(24)
        .height(10)
    )


def tier() -> Panels:
    def worst(metric: str) -> str:
        return f"max(clockskew_ntp_offset_spread_{metric}{{{EXPORTERS}}})"

    return [
        graph(
            "Tier offset",
            "Each NTP server's clock minus the hosts', as the median host sees it.",
            SECONDS,
            {
                "{{server}}": "quantile by (server) "
                f"(0.5, clockskew_ntp_offset_seconds{{{EXPORTERS}}})"
            },
        )
        .axis_centered_zero(True)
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
            {"{{server}}": f"avg by (server) (clockskew_ntp_up{{{EXPORTERS}}})"},
        )
        .min(0)
        .max(1)
        .span(8),
    ]


def future() -> Panels:
    stamps = f"clockskew_future_timestamp_seconds{{{EXPORTERS}}}"
    return [
        graph(
            "Writes stamped in the future",
            f"The {EXTREMES} worst. ahead: the clock leads the median. step_back: it was set back, "
            "and running processes keep stamping from the old time.",
            SECONDS,
            {"{{instance}} {{cause}}": f"{stamps} and {highest(stamps)}"},
        )
        .data_links([node_link("__field.labels.instance")])
        .span(8),
        grid(
            "Future timestamps in stored data",
            "How far each table's newest timestamp leads trusted time. An empty table means "
            "something only while scans are working.",
            SECONDS,
            "topk(50, max by (database, keyspace, table) "
            f"(table:clockskew_stored_future_timestamp_seconds:max{{{CLUSTER}}}))",
        )
        .no_value("-")
        .span(8),
        finding(
            "Scans working",
            "The share of stored-data scans whose last run could be judged.",
            RATIO,
            {"{{source}}": f"avg by (source) (clockskew_stored_up{{{EXPORTERS}}})"},
            none="None configured",
            reporting=f"clockskew_budget_seconds{{{EXPORTERS}}}",
        )
        .thresholds(thresholds("yellow", (1, "text")))
        .text_mode(BigValueTextMode.VALUE_AND_NAME)
        .height(8),
        number(
            "Headroom",
            "What the proven skew leaves of each limit in optional.rules.yml.",
            RATIO,
            {"{{limit}}": f"cluster_limit:clockskew_headroom:ratio{{{CLUSTER}}}"},
        )
        .thresholds(thresholds("red", (0.25, "yellow"), (0.5, "text")))
        .height(8),
    ]


def coverage() -> Panels:
    return [
        graph(
            "Targets",
            "Compared: measured against one shared peer. The three lines should coincide.",
            COUNT,
            {
                "configured": f"cluster:clockskew_targets:count{{{CLUSTER}}}",
                "scraped": f"cluster:clockskew_exporters:count{{{CLUSTER}}}",
                "compared": f"{COVERAGE} * cluster:clockskew_targets:count{{{CLUSTER}}}",
            },
        )
        .min(0)
        .span(8),
        color_lines(
            graph(
                "Probed pairs",
                "Every node's peers by verdict. Unknown pairs are too far apart to judge.",
                COUNT,
                {"{{state}}": f"sum by (state) (clockskew_peers{{{EXPORTERS}}})"},
            ),
            {"within": "green", "unknown": "gray", "down": "orange", "over": "red"},
        )
        .min(0)
        .span(8),
        grid(
            "Peers down",
            "How many nodes cannot measure each peer, and why.",
            COUNT,
            f"topk(50, count by (peer, reason) (clockskew_peer_down_info{{{EXPORTERS}}}))",
        ).span(8),
    ]


def build() -> model.Dashboard:
    fleet = dashboard("Fleet", "Whether the clocks of a cluster agree, and which one does not.")
    fleet.annotations(clock_events(EXPORTERS))
    rows = {"NTP tier": tier(), "What is at risk": future(), "Coverage": coverage()}
    return lay_out(fleet, verdict() + clocks(), rows)
