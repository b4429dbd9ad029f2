"""How both dashboards word and colour the verdicts of the three scopes.

Across distant zones the cluster scope is unknown at best. Shown as plain "Cannot tell", a healthy
fleet would be yellow for good, so two more codes say that the ordering scope covers for it.
"""

from grafana_foundation_sdk.builders import stat

from panels import state

ORDERED = 3
TOO_FAR = 4

PLAIN = {0: ("Within budget", "green"), 1: ("Cannot tell", "yellow"), 2: ("Over budget", "red")}
HEADLINES = PLAIN | {ORDERED: ("Ordered across zones", "green")}


def if_only_ordered(code: int, otherwise: str, cluster: str, ordering: str) -> str:
    """`code` while ordering is good and the cluster scope unknown."""
    return f"{code} * group({cluster} == 1 and on () {ordering} == 0) or {otherwise}"


def scopes(cluster: str, zone: str, ordering: str) -> stat.Panel:
    """Each argument gives one series without labels."""
    return state(
        "Scopes",
        "cluster: all clocks are proven within budget. zone: those that share a zone are. "
        "ordering: each pair is within budget, or in two zones and ordered, so that a write wins "
        "over one that it learnt of. Without zones the three agree.",
        HEADLINES | {TOO_FAR: ("Too far apart to tell", "text")},
        {
            "cluster": if_only_ordered(TOO_FAR, cluster, cluster, ordering),
            "zone": zone,
            "ordering": if_only_ordered(ORDERED, ordering, cluster, ordering),
        },
    ).span(12)
