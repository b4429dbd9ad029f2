"""Both dashboards' panels about zones."""

import sys

from grafana_foundation_sdk.builders import stat
from grafana_foundation_sdk.models.common import BigValueColorMode

from frame import BUDGET, CLUSTER, VERDICT, own
from panels import NO_ZONES, SECONDS, Panels, graph, matrix, thresholds, tiles
from verdicts import PLAIN

# A fleet without zones is one zone.
VERDICTS = f"cluster_zone:clockskew_verdict:code{{{CLUSTER}}} or on () {VERDICT}"
MARGIN = f"zone_pair:clockskew_order_margin_seconds:min{{{CLUSTER}}}"
SKEW = f"zone_pair:clockskew_skew_seconds:median{{{CLUSTER}}}"

# A threshold includes its own value, and a margin of zero orders nothing.
POSITIVE = sys.float_info.min


def bound(metric: str, side: str) -> str:
    return f"max by (clock_zone) (cluster_zone:clockskew_{metric}:{side}_bound{{{CLUSTER}}})"


def bounds(metric: str) -> dict[str, str]:
    return {
        "{{clock_zone}} at least": bound(metric, "lower"),
        "{{clock_zone}} at most": bound(metric, "upper"),
    }


def by_pair(series: str) -> str:
    return f"min by (clock_zone, peer_zone) ({series})"


def verdicts() -> stat.Panel:
    return tiles(
        "Verdict by zone",
        "Whether the clocks of each zone are proven within budget of each other.",
        PLAIN,
        f'label_replace({VERDICTS}, "clock_zone", "all hosts", "clock_zone", "")',
        "clock_zone",
    ).color_mode(BigValueColorMode.BACKGROUND)


def of_fleet() -> Panels:
    spread = "offset_spread_seconds"
    return [
        matrix(
            "Zone by zone: order margin",
            "While it is positive, a write made after learning of one in the other zone wins over "
            "it. This assumes that no message is faster than the fastest probe of the last hour. "
            "Near zones that are within budget need no margin.",
            SECONDS,
            by_pair(MARGIN),
            row="clock_zone",
            column="peer_zone",
        )
        .thresholds(thresholds("gray", (POSITIVE, "green")))
        .no_value(NO_ZONES),
        matrix(
            "Zone by zone: skew",
            "The column's median clock minus the row's. An estimate: a lopsided link falsifies it "
            "by up to half the round trip.",
            SECONDS,
            by_pair(SKEW),
            row="clock_zone",
            column="peer_zone",
        ).no_value(NO_ZONES),
        graph(
            "Order margin",
            "Each zone's least margin against another. At zero they are no longer ordered.",
            SECONDS,
            {"{{clock_zone}} to {{peer_zone}}": by_pair(MARGIN)},
        )
        .no_value(NO_ZONES)
        .axis_soft_min(0),
        graph(
            "Skew between zones",
            "A shift is a zone's clocks moving together, or a change of route.",
            SECONDS,
            {"{{peer_zone}} minus {{clock_zone}}": by_pair(SKEW)},
        )
        .no_value(NO_ZONES)
        .axis_centered_zero(True),
        graph(
            "Spread by zone",
            "Fastest minus slowest clock inside each zone.",
            SECONDS,
            bounds(spread) | {"budget": f"{BUDGET} and on () {bound(spread, 'lower')}"},
        )
        .min(0)
        .no_value("No zone declared"),
        graph(
            "Zones against their servers",
            "Each zone's median clock minus its own NTP servers, on their word. Zones that lie "
            "further apart here than the budget page, even while they are ordered.",
            SECONDS,
            bounds("tier_offset_seconds"),
        )
        .axis_centered_zero(True)
        .no_value("No zone has measured its servers"),
    ]


def of_node() -> Panels:
    skew, error = own("zone_skew_seconds"), own("zone_skew_error_seconds")
    graphs = [
        graph(
            "Order margin",
            "The least margin against each other zone. While it is positive, a write made after "
            "learning of one there wins over it.",
            SECONDS,
            {"{{peer_zone}}": own("order_margin_seconds")},
        ).axis_soft_min(0),
        graph(
            "Skew of each zone",
            "That zone's median clock minus this zone's. The truth lies between the bounds.",
            SECONDS,
            {
                "{{peer_zone}}": skew,
                "{{peer_zone}} at least": f"{skew} - {error}",
                "{{peer_zone}} at most": f"{skew} + {error}",
            },
        ).axis_centered_zero(True),
        graph(
            "Round trip to each zone",
            "When the skew shifts and this does not, the clocks probably moved.",
            SECONDS,
            {"{{peer_zone}}": own("zone_round_trip_seconds")},
        ).min(0),
    ]
    return [panel.no_value(NO_ZONES).span(8) for panel in graphs]
