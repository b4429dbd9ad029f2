"""The few kinds of panel that the dashboards are made of.

A panel's queries are a mapping from legend to PromQL. Stats and tables use instant queries, so
that a series which has gone shows as missing and not as its last value.
"""

from collections.abc import Mapping
from string import ascii_uppercase

from grafana_foundation_sdk.builders import common, prometheus, stat, table, text, timeseries
from grafana_foundation_sdk.builders.dashboard import Dashboard, FieldColor, Row, ThresholdsConfig
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat
from grafana_foundation_sdk.models.text import TextMode

from frame import DATASOURCE, EXPORTERS, NODE, own

Queries = Mapping[str, str]
States = Mapping[int, tuple[str, str]]
Panels = list[Builder[model.Panel]]

SECONDS = "s"
RATIO = "percentunit"
COUNT = "none"
PPM = "ppm"
PER_SECOND = "cps"

ROWS = 50
# Prometheus refuses a query that holds 50 million samples: every series at every point.
POINTS_OF_EVERY_NODE = 240

# What a panel says when it is empty, and that is nothing unusual.
NO_PEERS = "No peer measured, or per_peer is off"
NO_SERVERS = "No server measured, or per_peer is off"
NO_ZONES = "No second zone measured"


# Grafana gives a missing value the colour of the lowest threshold, unless a mapping catches it.
def _missing(words: str, color: str) -> model.SpecialValueMap:
    result = model.ValueMappingResult(text=words, color=color)
    return model.SpecialValueMap(
        model.DashboardSpecialValueMapOptions(model.SpecialValueMatch.NULL_AND_NAN, result)
    )


NOT_KNOWN = _missing("Not known", "gray")
EMPTY_CELL = _missing("\N{EN DASH}", "transparent")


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
    if any(EXPORTERS in expr and NODE not in expr for expr in queries.values()):
        panel.max_data_points(POINTS_OF_EVERY_NODE)
    if "budget" in queries:
        dashed = {"custom.lineStyle": {"fill": "dash", "dash": [10, 10]}, "color": _fixed("red")}
        panel.override_by_regexp("/^-?budget$/", properties(dashed))
    if "upper bound" in queries:
        edge = {"custom.lineWidth": 0, "color": _fixed("blue")}
        fill = {"custom.fillBelowTo": "lower bound", "custom.fillOpacity": 20}
        panel.override_by_name("upper bound", properties(edge | fill))
        panel.override_by_name("lower bound", properties(edge))
    return panel


def against_budget(legend: str, value: str, error: str) -> dict[str, str]:
    return {
        legend: value,
        "lower bound": f"{value} - {error}",
        "upper bound": f"{value} + {error}",
        "budget": own("budget_seconds"),
        "-budget": f"-{own('budget_seconds')}",
    }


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
        .mappings([NOT_KNOWN])
        .graph_mode(style.BigValueGraphMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["last"]))
        .thresholds(thresholds("text"))
    )


def finding(
    title: str, description: str, unit: str, queries: Queries, *, none: str, reporting: str
) -> stat.Panel:
    """A number that may be rightly absent. It reads `none` only while `reporting` has a result."""
    ((_, expr),) = queries.items()
    all_clear = {title.lower(): f"0 * group({reporting}) unless on () ({expr})"}
    return number(title, description, unit, {**queries, **all_clear}).override_by_query(
        "B", properties({"mappings": [_texts({0: (none, "text")})], "links": []})
    )


def state(title: str, description: str, states: States, queries: Queries) -> stat.Panel:
    """Shows each code as the text and colour that `states` gives it."""
    return number(title, description, COUNT, queries).mappings([_texts(states), NOT_KNOWN])


def name(title: str, description: str, expr: str, label: str) -> stat.Panel:
    """Shows a label's value. A legend would do, but is blank when there is no series."""
    return (
        number(title, description, COUNT, {})
        .with_target(_table(f"group by ({label}) ({expr})"))
        .reduce_options(common.ReduceDataOptions().calcs(["last"]).fields(f"/^{label}$/"))
        .unit("string")
    )


def tiles(title: str, description: str, states: States, expr: str, label: str) -> stat.Panel:
    """A state for each value of a label, in alphabetical order. The highest codes always fit."""
    return (
        state(title, description, states, {})
        .with_target(_table(f"topk({ROWS}, max by ({label}) ({expr}))"))
        .with_transformation(_sort_by(label))
        .reduce_options(common.ReduceDataOptions().calcs(["last"]).values(True).limit(ROWS))
        .text_mode(style.BigValueTextMode.VALUE_AND_NAME)
    )


def grid(title: str, description: str, unit: str, expr: str) -> table.Panel:
    """A table with one row for each series and one column for each label."""
    return (
        table.Panel()
        .title(title)
        .description(description)
        .datasource(DATASOURCE)
        .with_target(_table(expr))
        .with_transformation(transformation("organize", {"excludeByName": {"Time": True}}))
        .override_by_field_type("number", properties({"unit": unit}))
        .span(12)
        .height(8)
    )


def matrix(
    title: str, description: str, unit: str, expr: str, row: str, column: str
) -> table.Panel:
    """A table with the values of one label down the side, and those of another along the top."""
    layout = {"rowField": row, "columnField": column, "valueField": "Value", "emptyValue": "null"}
    cells = {
        "custom.cellOptions": {"type": "color-background", "mode": "basic"},
        "mappings": [EMPTY_CELL],
    }
    return (
        grid(title, description, unit, expr)
        # Columns come in the order of their first cells.
        .with_transformation(_sort_by(column))
        .with_transformation(transformation("groupingToMatrix", layout))
        .with_transformation(_sort_by(f"{row}\\{column}"))
        .override_by_field_type("number", properties(cells))
        .thresholds(thresholds("transparent"))
        .min_width(90)
    )


def note(title: str, markdown: str) -> text.Panel:
    """For what a reader must see: a description shows only under the pointer."""
    return text.Panel().title(title).mode(TextMode.MARKDOWN).content(markdown).span(8).height(8)


def color_lines(panel: timeseries.Panel, colors: Mapping[str, str]) -> timeseries.Panel:
    """Left to the palette, the first line is green whatever it means."""
    for legend, color in colors.items():
        panel.override_by_name(legend, properties({"color": _fixed(color)}))
    return panel


def thresholds(base: str, *steps: tuple[float, str]) -> ThresholdsConfig:
    """Colours values `base`, and from each step's value upward in that step's colour."""
    return (
        ThresholdsConfig()
        .mode(model.ThresholdsMode.ABSOLUTE)
        .steps([model.Threshold(value, color) for value, color in [(None, base), *steps]])
    )


def transformation(kind: str, options: Mapping[str, object]) -> model.DataTransformerConfig:
    return model.DataTransformerConfig(id_val=kind, options=options)


def properties(values: Mapping[str, object]) -> list[model.DynamicConfigValue]:
    return [model.DynamicConfigValue(key, value) for key, value in values.items()]


def _sort_by(field: str) -> model.DataTransformerConfig:
    return transformation("sortBy", {"sort": [{"field": field}]})


def _texts(states: States) -> model.ValueMap:
    return model.ValueMap(
        {
            str(code): model.ValueMappingResult(text=words, color=color)
            for code, (words, color) in states.items()
        }
    )


def _fixed(color: str) -> model.FieldColor:
    return FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color(color).build()


def _table(expr: str) -> prometheus.Dataquery:
    (query,) = _queries({"": expr})
    return query.instant().format(PromQueryFormat.TABLE)


def _queries(queries: Queries) -> list[prometheus.Dataquery]:
    return [
        prometheus.Dataquery().datasource(DATASOURCE).ref_id(ref).legend_format(legend).expr(expr)
        for ref, (legend, expr) in zip(ascii_uppercase, queries.items(), strict=False)
    ]
