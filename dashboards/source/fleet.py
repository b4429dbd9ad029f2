"""The fleet dashboard. No panel draws more series as the fleet grows."""

from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.common import BigValueColorMode, BigValueTextMode

import tier
import writes
import zones
from frame import BUDGET, CLUSTER, EXPORTERS, VERDICT, clock_events, dashboard, node_link, recorded
from panels import (
    COUNT,
    NO_PEERS,
    RATIO,
    ROWS,
    SECONDS,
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
from verdicts import HEADLINES, ORDERED, if_only_ordered, scopes

ORDERING = recorded("cluster:clockskew_ordering_verdict:code")
HEADLINE = if_only_ordered(ORDERED, VERDICT, VERDICT, ORDERING)
TARGETS = recorded("cluster:clockskew_targets:count")
# Distant zones share no reference, so each zone counts with its own.
COMPARED = f"sum(max by (clock_zone) (zone_id:clockskew_instances:count{{{CLUSTER}}}))"
OUTLIERS = f"max by (instance) (instance:clockskew_outlier_offset_seconds:max{{{CLUSTER}}})"
NODE_OFFSET = f"clockskew_node_offset_seconds{{{EXPORTERS}}}"

EXTREMES = 10
# A full mesh at the default `peers.mesh_limit` fits whole.
MATRIX_SIDE = 33


def spread(kind: str) -> str:
    return recorded(f"cluster:clockskew_offset_spread_seconds:{kind}")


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
            "inside the budget. Zones far apart can only be ordered: each is within budget, and "
            "a write wins over one that it learnt of.",
            HEADLINES,
            {"verdict": HEADLINE},
        )
        .color_mode(BigValueColorMode.BACKGROUND)
        .span(6),
        scopes(VERDICT, f"max({zones.VERDICTS})", ORDERING),
        number(
            "Proven spread",
            "The fastest clock leads the slowest by at least this much.",
            SECONDS,
            {"at least": spread("lower_bound"), "budget": BUDGET},
        ).span(6),
        zones.verdicts().span(10),
        finding(
            "Outliers",
            "Up to four of the clocks that the vote names. Positive is ahead.",
            SECONDS,
            {"{{instance}}": f"{OUTLIERS} and topk(4, abs({OUTLIERS}))"},
            none="None named",
            reporting=f"max(clockskew_node_outlier{{{EXPORTERS}}}) == 0",
        )
        .text_mode(BigValueTextMode.VALUE_AND_NAME)
        .data_links([node_link("__field.labels.instance")])
        .span(5),
        number(
            "Coverage",
            "The share of targets that can be compared with their zone through one shared peer.",
            RATIO,
            {"coverage": f"({COMPARED} or vector(0)) / {TARGETS}"},
        )
        .thresholds(thresholds("yellow", (1, "green")))
        .span(3),
        number(
            "Time by verdict",
            "The share of the selected time range that had each verdict.",
            RATIO,
            {
                text.lower(): f"avg_over_time((({HEADLINE}) == bool {code})[$__range:]) > 0"
                for code, (text, _) in HEADLINES.items()
            },
        )
        .text_mode(BigValueTextMode.VALUE_AND_NAME)
        .span(6),
    ]


def clocks() -> Panels:
    return [
        graph(
            "Spread",
            "Fastest minus slowest clock. The truth lies in the band, and the page fires when its "
            "lower edge passes the budget. The peak also shows what happened between scrapes. "
            "Across distant zones there is no upper bound.",
            SECONDS,
            {
                "spread": spread("max"),
                "lower bound": spread("lower_bound"),
                "upper bound": spread("upper_bound"),
                "peak": recorded("cluster:clockskew_offset_spread_peak_seconds:max"),
                "budget": BUDGET,
            },
        ).min(0),
        graph(
            "Offset per node",
            f"Each clock minus the median, for the {EXTREMES} fastest and {EXTREMES} slowest in "
            "the time range. Between distant zones these are rough estimates. Click a line to open "
            "its node.",
            SECONDS,
            {
                "{{instance}}": f"{NODE_OFFSET} and "
                f"({highest(NODE_OFFSET)} or {lowest(NODE_OFFSET)})"
            },
        )
        .axis_centered_zero(True)
        .data_links([node_link("__field.labels.instance")]),
    ]


def pairs() -> Builder[model.Panel]:
    rows = f"topk({MATRIX_SIDE}, abs({NODE_OFFSET}))"
    skew = f"clockskew_relative_skew_seconds{{{EXPORTERS}}}"
    error = f"clockskew_relative_skew_error_seconds{{{EXPORTERS}}}"
    # The interval lies on one side of the budget, so the estimate's colour is the verdict's.
    decided = f"abs(abs({skew}) - scalar({BUDGET})) > {error}"
    cells = (
        f"{skew} and on (instance) {rows} and {decided}"
        f" and on (instance, peer) clockskew_peer_info{{{EXPORTERS}}}"
    )
    columns = f"topk({MATRIX_SIDE}, count by (peer) ({cells}))"
    return (
        matrix(
            "Node by node",
            "The column's clock minus the row's, as a share of the budget. Coloured pairs are "
            "proven over it. A dash is a pair that is not measured, or too far apart to judge. "
            f"Shows the {MATRIX_SIDE} nodes furthest off and the peers that most of them probe.",
            RATIO,
            f"max by (instance, peer) ({cells} and on (peer) {columns}) / scalar({BUDGET})",
            row="instance",
            column="peer",
        )
        .thresholds(thresholds("blue", (-1, "transparent"), (1, "orange")))
        .decimals(0)
        .no_value(NO_PEERS)
        .override_by_field_type("string", properties({"links": [node_link("__value.raw").build()]}))
        .span(24)
        .height(10)
    )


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
            f"topk({ROWS}, max by (database, keyspace, table) "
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
            {"{{limit}}": f"min by (limit) (cluster_limit:clockskew_headroom:ratio{{{CLUSTER}}})"},
        )
        .thresholds(thresholds("red", (0.25, "yellow"), (0.5, "text")))
        .height(8),
    ]


def coverage() -> Panels:
    return [
        graph(
            "Targets",
            "Compared: measured against a peer that the zone shares. The lines should coincide.",
            COUNT,
            {
                "configured": TARGETS,
                "scraped": recorded("cluster:clockskew_exporters:count"),
                "compared": COMPARED,
            },
        ).min(0),
        color_lines(
            graph(
                "Probed pairs",
                "Every node's peers by verdict. Unknown pairs are too far apart to judge, as is "
                "usual between zones.",
                COUNT,
                {"{{state}}": f"sum by (state) (clockskew_peers{{{EXPORTERS}}})"},
            ),
            {"within": "green", "unknown": "gray", "down": "orange", "over": "red"},
        ).min(0),
        grid(
            "Peers down",
            "How many nodes cannot measure each peer, and why.",
            COUNT,
            f"topk({ROWS}, count by (peer, reason) (clockskew_peer_down_info{{{EXPORTERS}}}))",
        ).no_value("None reported"),
        grid(
            "Peers in doubt",
            "How many nodes doubt each peer, and why. It answers, but can never be within budget.",
            COUNT,
            f"topk({ROWS}, count by (peer, reason) (clockskew_peer_doubt_info{{{EXPORTERS}}}))",
        ).no_value("None reported"),
    ]


def build() -> model.Dashboard:
    fleet = dashboard("Fleet", "Whether the clocks of a cluster agree, and which one does not.")
    fleet.annotations(clock_events(EXPORTERS))
    rows = {
        "Zones": zones.of_fleet(),
        "Pairs": [pairs()],
        "NTP tier": tier.of_fleet(),
        "What is at risk": future(),
        "Writes": writes.of_fleet(),
        "Coverage": coverage(),
    }
    return lay_out(fleet, verdict() + clocks(), rows)
