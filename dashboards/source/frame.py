"""What surrounds the panels of both dashboards: variables, links and annotations."""

from grafana_foundation_sdk.builders.dashboard import (
    Dashboard,
    DashboardLink,
    DatasourceVariable,
    QueryVariable,
)
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import dashboard as model

DATASOURCE = model.DataSourceRef(type_val="prometheus", uid="${datasource}")

# Where targets have no cluster label the variable is empty, and matches them all.
CLUSTER = 'cluster="$cluster"'
# Recorded series have no job label, so only the exporters' own series take this.
EXPORTERS = f'job="$job", {CLUSTER}'
NODE = f'{EXPORTERS}, instance="$instance"'


def own(metric: str, *matchers: str) -> str:
    """A series of the chosen node."""
    return f"clockskew_{metric}{{{', '.join([NODE, *matchers])}}}"


def recorded(name: str) -> str:
    """A series of the whole cluster. Aggregating it drops a ruler's labels, and its replicas."""
    return f"max({name}{{{CLUSTER}}})"


BUDGET = recorded("cluster:clockskew_budget_seconds:min")
VERDICT = recorded("cluster:clockskew_verdict:code")


def dashboard(name: str, description: str) -> Dashboard:
    return (
        Dashboard(f"Clock skew / {name}")
        .uid(f"clockskew-{name.lower()}")
        .description(description)
        .tags(["clockskew"])
        .time("now-1h", "now")
        .refresh("30s")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(
            DashboardLink("Clock skew")
            .type(model.DashboardLinkType.DASHBOARDS)
            .tags(["clockskew"])
            .include_vars(True)
            .keep_time(True)
        )
        .with_variable(DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(variable("job", "clockskew_build_info"))
        .with_variable(variable("cluster", 'up{job="$job"}'))
    )


def variable(label: str, selector: str) -> QueryVariable:
    """Offers the values that a label takes in the selected series."""
    return (
        QueryVariable(label)
        .label(label.capitalize())
        .datasource(DATASOURCE)
        .query(f"label_values({selector}, {label})")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )


def node_link(instance: str) -> DashboardLink:
    """Opens the node dashboard for the instance that this Grafana variable holds."""
    return DashboardLink("Open this node").url(
        "/d/clockskew-node?${datasource:queryparam}&${job:queryparam}&${cluster:queryparam}"
        f"&var-instance=${{{instance}:percentencode}}&${{__url_time_range}}"
    )


class Annotation(model.AnnotationQuery, Builder[model.AnnotationQuery]):
    """A Prometheus annotation. The SDK's own has no field for the title."""

    def __init__(self, name: str, color: str, title: str, expr: str) -> None:
        super().__init__(name=name, datasource=DATASOURCE, icon_color=color, expr=expr)
        self.title = title

    def build(self) -> model.AnnotationQuery:
        return self

    def to_json(self) -> dict[str, object]:
        return super().to_json() | {"titleFormat": self.title, "step": "10s"}


def clock_events(selector: str) -> list[Builder[model.AnnotationQuery]]:
    """Marks steps and jumps of the selected exporters."""

    def counted(counter: str) -> str:
        return f"topk(10, increase({counter}{{{selector}}}[$__rate_interval]) > 0)"

    return [
        Annotation(
            "Steps",
            "red",
            "{{instance}} stepped {{direction}}",
            counted("clockskew_clock_steps_total"),
        ),
        Annotation("Jumps", "orange", "{{instance}} jumped", counted("clockskew_node_jumps_total")),
    ]
