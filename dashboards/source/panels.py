"""The few kinds of panel that the dashboards are made of.

A panel's queries are a mapping from legend to PromQL. Stats and tables use instant queries, so
that a series which has gone shows as missing and not as its last value.
"""

from collections.abc import Mapping
from string import ascii_uppercase

from grafana_foundation_sdk.builders import common, prometheus, stat, table, timeseries
from grafana_foundation_sdk.builders.dashboard import Dashboard, FieldColor, Row, ThresholdsConfig
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from frame import DATASOURCE

Queries = Mapping[str, str]
Panels = list[Builder[model.Panel]]

SECONDS = "s"
RATIO = "percentunit"
COUNT = "none"
PPM = "ppm"
PER_SECOND = "cps"

VERDICTS = {0: ("Within budget", "green"), 1: ("Cannot tell", "yellow"), 2: ("Over budget", "red")}


def lay_out(dashboard: Dashboard, top: Panels, rows: Mapping[str, Panels]) -> model.Dashboard:
    for panel in top:
        dashboard.with_panel(panel)
    for title, panels in rows.items():
        dashboard.with_row(Row(title))
        for panel in panels:
            dashboard.with_panel(panel)
    return dashboard.build()


def graph(title: str, description: str, unit: str, queries: Queries) -> timeseries.Panel:
    panel = (
        timeseries.Panel()
        .title(title)
        .description(description)
        .datasource(DATASOURCE)
        .targets([query.range() for query in _queries(queries)])
        .unit(unit)
        .span(12)
        .height(8)
        .show_points(style.VisibilityMode.NEVER)
        .legend(
            common.VizLegendOptions()
            .show_legend(True)
            .display_mode(style.LegendDisplayMode.LIST)
            .placement(style.LegendPlacement.BOTTOM)
        )
        .tooltip(
            common.VizTooltipOptions()
            .mode(style.TooltipDisplayMode.MULTI)
            .sort(style.SortOrder.DESCENDING)
        )
    )
    if "budget" in queries:
        dashed = {"custom.lineStyle": {"fill": "dash", "dash": [10, 10]}, "color": _fixed("red")}
        panel.override_by_regexp("/^-?budget$/", properties(dashed))
    if "upper bound" in queries:
        edge = {"custom.lineWidth": 0, "color": _fixed("blue")}
        fill = {"custom.fillBelowTo": "lower bound", "custom.fillOpacity": 20}
        panel.override_by_name("upper bound", properties(edge | fill))
        panel.override_by_name("lower bound", properties(edge))
    return panel


def number(title: str, description: str, unit: str, queries: Queries) -> stat.Panel:
    targets: list[Builder[Dataquery]] = [query.instant() for query in _queries(queries)]
    return (
        stat.Panel()
        .title(title)
        .description(description)
        .datasource(DATASOURCE)
        .targets(targets)
        .unit(unit)
        .span(4)
        .height(4)
        .no_value("Not known")
        .graph_mode(style.BigValueGraphMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["last"]))
        .thresholds(thresholds("text"))
    )


def state(
    title: str, description: str, states: Mapping[int, tuple[str, str]], expr: str
) -> stat.Panel:
    """Shows a code as the text and colour that `states` gives it."""
    texts = {
        str(code): model.ValueMappingResult(text=text, color=color)
        for code, (text, color) in states.items()
    }
    return number(title, description, COUNT, {title: expr}).mappings([model.ValueMap(texts)])


def grid(title: str, description: str, unit: str, expr: str) -> table.Panel:
    """A table with one row for each series and one column for each label."""
    (query,) = _queries({"": expr})
    return (
        table.Panel()
        .title(title)
        .description(description)
        .datasource(DATASOURCE)
        .with_target(query.instant().format(PromQueryFormat.TABLE))
        .with_transformation(transformation("organize", {"excludeByName": {"Time": True}}))
        .override_by_field_type("number", properties({"unit": unit}))
        .span(12)
        .height(8)
    )


def thresholds(base: str, *steps: tuple[float, str]) -> ThresholdsConfig:
    """Colours values `base`, and from each step's value upward in that step's colour."""
    return (
        ThresholdsConfig()
        .mode(model.ThresholdsMode.ABSOLUTE)
        .steps([model.Threshold(value, color) for value, color in [(None, base), *steps]])
    )


def transformation(name: str, options: Mapping[str, object]) -> model.DataTransformerConfig:
    return model.DataTransformerConfig(id_val=name, options=options)


def properties(values: Mapping[str, object]) -> list[model.DynamicConfigValue]:
    return [model.DynamicConfigValue(name, value) for name, value in values.items()]


def _fixed(color: str) -> model.FieldColor:
    return FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color(color).build()


def _queries(queries: Queries) -> list[prometheus.Dataquery]:
    return [
        prometheus.Dataquery().datasource(DATASOURCE).ref_id(ref).legend_format(legend).expr(expr)
        for ref, (legend, expr) in zip(ascii_uppercase, queries.items(), strict=False)
    ]
