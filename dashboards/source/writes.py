"""The fleet dashboard's panels about writes.

Every replica sees the same write, so each panel shows the replica that is worst off, never a sum.
"""

from frame import BUDGET, CLUSTER, EXPORTERS
from panels import (
    COUNT,
    PER_SECOND,
    RATIO,
    ROWS,
    SECONDS,
    Panels,
    finding,
    graph,
    grid,
    matrix,
    note,
    number,
    thresholds,
)

LINES = 10
TABLE = "{{keyspace}}.{{table}}"
NO_OVERWRITES = "No overwrite seen, or no commit log is followed with a schema"
CAVEATS = """\
The **gap** is the time between the timestamps of successive writes to one cell. Skew can reorder \
only writes that are closer together than it is, so the budget should lie below nearly every gap.

These figures overstate the risk: writes from one driver instance cannot swap, however close they \
are. Coordinators stamp in whole milliseconds, so their gaps are no finer than that.

They cover each exporter's whole run, and show the replica that is worst off."""


def exported(metric: str, *matchers: str) -> str:
    return f"clockskew_{metric}{{{', '.join([EXPORTERS, *matchers])}}}"


def worst(series: str) -> str:
    """The tables are chosen once for the whole time range."""
    highest = f"max by (keyspace, table) (max_over_time({series}[$__range] @ end()))"
    return f"max by (keyspace, table) ({series}) and topk({LINES}, {highest})"


def losses() -> Panels:
    lead = worst(f"table:clockskew_write_lead_peak_seconds:max{{{CLUSTER}}}")
    late = exported("writes_superseded_total", 'kind="late"')
    most = f"max by (keyspace, table) (increase({late}[$__range] @ end())) > 0"
    graphs = [
        graph(
            "Lost writes",
            "Writes in two minutes that were acknowledged, and lost to one stamped in the future. "
            "Any of these pages.",
            COUNT,
            {TABLE: worst(f"table:clockskew_writes_shadowed:increase2m{{{CLUSTER}}}")},
        ),
        graph(
            "Lead of future writes",
            "The most that a write of the last minutes led trusted time by.",
            SECONDS,
            {TABLE: lead, "budget": f"{BUDGET} and on () ({lead})"},
        ),
        graph(
            "Late writes",
            "Writes stamped below one that had arrived before. A slow clock causes them, but so do "
            "hints, retries and repair, so they never page. A busy node counts only a sample.",
            PER_SECOND,
            {
                TABLE: f"max by (keyspace, table) (rate({late}[$__rate_interval])) "
                f"and topk({LINES}, {most})"
            },
        ),
    ]
    return [it.min(0).span(8).no_value("None seen, or no commit log is followed") for it in graphs]


def measured_budget() -> Panels:
    shares = f"max by (keyspace, table, limit) ({exported('write_gap_under_ratio')})"
    tightest = f"topk({ROWS}, max by (keyspace, table) ({shares}))"
    return [
        grid(
            "Measured budget",
            "The gap that 99.9% of each table's overwrites exceed.",
            SECONDS,
            f"bottomk({ROWS}, min by (keyspace, table) ({exported('write_gap_floor_seconds')}))",
        )
        .no_value(NO_OVERWRITES)
        .span(8),
        matrix(
            "Overwrites at risk",
            "The share of each table's overwrites that are closer together than the budget, and "
            "than the present spread.",
            RATIO,
            f"max by (table, limit) (label_join({shares} and on (keyspace, table) {tightest}, "
            '"table", ".", "keyspace", "table"))',
            row="table",
            column="limit",
        )
        .no_value(NO_OVERWRITES)
        .span(8),
        note("Reading the measured budget", CAVEATS),
    ]


def blind_spots() -> Panels:
    unwatched = exported("unwatched_clients")
    return [
        number(
            "Leads that can pass unseen",
            "A write that leads by less than this may not be seen as future. A compressed log, or "
            "one with direct I/O, makes it seconds.",
            SECONDS,
            {"up to": f"max({exported('commit_log_unseen_lead_seconds')})"},
        ).span(8),
        number(
            "Partitions sampled",
            "The least share of a table's partitions that gaps and late writes are counted in.",
            RATIO,
            {"at least": f"min({exported('write_sampled_ratio')})"},
        ).span(8),
        finding(
            "Unwatched clients",
            "Addresses that are connected to a database, and whose clocks nothing measures. A "
            "database host's status page lists them.",
            COUNT,
            {"{{database}}": f"max by (database) ({unwatched} > 0)"},
            none="None seen",
            reporting=unwatched,
        )
        .thresholds(thresholds("text", (1, "yellow")))
        .span(8),
    ]


def of_fleet() -> Panels:
    return losses() + measured_budget() + blind_spots()
