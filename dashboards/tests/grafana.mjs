// What Grafana makes of a panel's query results, computed by its own @grafana/data.
//
// The package has the transformations, overrides, reducers and display processor. The Prometheus
// data source and the list of field options are in Grafana's application, so they are stood in for.

import { createRequire } from "node:module";

// Unlike `import`, this looks in NODE_PATH.
const require = createRequire(import.meta.url);

// The package expects a browser's globals.
require("global-jsdom")();

const STANDARD_OPTIONS = {
  unit: undefined,
  min: undefined,
  max: undefined,
  decimals: undefined,
  displayName: undefined,
  noValue: undefined,
  links: undefined,
  color: undefined,
  mappings: [],
  thresholds: {
    mode: "absolute",
    steps: [
      { value: -Infinity, color: "green" },
      { value: 80, color: "red" },
    ],
  },
};
const CUSTOM_OPTIONS = ["cellOptions", "lineStyle", "lineWidth", "fillBelowTo", "fillOpacity"];
const COLORS = [
  "green",
  "yellow",
  "orange",
  "red",
  "blue",
  "purple",
  "gray",
  "text",
  "transparent",
];

/** A series is its labels, and `value`. Results are lists of series, one list for each query. */
export class Grafana {
  constructor(version) {
    const data = require(`grafana-${version}`);
    this.data = data;
    this.theme = data.createTheme();
    data.standardTransformersRegistry.setInit(() =>
      // Some are exported under two names.
      [...new Set(Object.values(data.standardTransformers))].map((transformation) => ({
        id: transformation.id,
        name: transformation.name,
        transformation,
      })),
    );
    const option = (id) => ({
      id,
      path: id,
      name: id,
      process: data.identityOverrideProcessor,
      shouldApply: () => true,
      defaultValue: STANDARD_OPTIONS[id],
    });
    data.standardFieldConfigEditorRegistry.setInit(() => Object.keys(STANDARD_OPTIONS).map(option));
    this.plugin = new data.PanelPlugin(null).useFieldConfig({
      useCustomConfig: (builder) => {
        for (const id of CUSTOM_OPTIONS) builder.addCustomEditor(option(id));
      },
    });
  }

  /** The title, text and colour of each value of a stat panel. */
  async stat(panel, ...results) {
    const values = this.data.getFieldDisplayValues({
      ...(await this.#prepare(panel, results)),
      reduceOptions: panel.options.reduceOptions,
    });
    return values.map(({ display }) => ({
      title: display.title,
      ...this.#look(display),
      ...(panel.options.textMode === "name" && { text: display.title ?? "" }),
    }));
  }

  /** A table's headings, and the text and colour of each cell, row by row. */
  async table(panel, ...results) {
    const [frame] = (await this.#prepare(panel, results)).data;
    const cell = (field, row) => {
      const look = this.#look(field.display(field.values[row]));
      return field.config.custom?.cellOptions ? look : { ...look, color: "transparent" };
    };
    return {
      columns: frame.fields.map((field) => this.data.getFieldDisplayName(field, frame)),
      rows: frame.fields[0].values.map((_, row) => frame.fields.map((field) => cell(field, row))),
    };
  }

  /** The colour of each line of a graph, by legend. */
  async lines(panel, ...results) {
    const { data } = await this.#prepare(panel, results);
    const line = ({ fields: [, field] }) => [
      field.config.displayNameFromDS,
      this.#name(this.data.getFieldSeriesColor(field, this.theme).color),
    ];
    return Object.fromEntries(data.map(line));
  }

  async #prepare(panel, results) {
    const frames = results.flatMap((series, query) => toFrames(panel.targets[query], series));
    const transformed = await new Promise((next, error) =>
      this.data
        .transformDataFrame(panel.transformations ?? [], frames.map(this.data.toDataFrame))
        .subscribe({ next, error }),
    );
    const currentFieldConfig = structuredClone(panel.fieldConfig);
    if (panel.type === "timeseries")
      currentFieldConfig.defaults.color ??= { mode: "palette-classic" };
    const { fieldConfig } = this.data.getPanelOptionsWithDefaults({
      plugin: this.plugin,
      currentOptions: panel.options,
      currentFieldConfig,
    });
    const context = { fieldConfig, theme: this.theme, replaceVariables: (text) => text };
    const { fieldConfigRegistry } = this.plugin;
    const data = this.data.applyFieldOverrides({
      ...context,
      fieldConfigRegistry,
      data: transformed,
    });
    return { ...context, data };
  }

  #look(display) {
    return { text: this.data.formattedValueToString(display), color: this.#name(display.color) };
  }

  #name(color) {
    const hex = (it) => this.data.colorManipulator.asHexString(it).toLowerCase();
    const named = (name) => hex(this.theme.visualization.getColorByName(name)) === hex(color);
    return COLORS.find(named) ?? color;
  }
}

/** The frames of the Prometheus data source: one for each series, or one table for all. */
function toFrames({ refId, format, legendFormat }, series) {
  const frame = (rows, labels, value) => ({
    refId,
    fields: [
      { name: "Time", type: "time", values: rows.map(() => 0) },
      ...labels.map((name) => ({ name, type: "string", values: rows.map((it) => it[name] ?? "") })),
      { name: "Value", type: "number", values: rows.map((it) => it.value), ...value },
    ],
  });
  if (format === "table" && series.length > 0) {
    const labels = new Set(series.flatMap(({ value: _, ...labels }) => Object.keys(labels).sort()));
    return [frame(series, [...labels])];
  }
  return series.map(({ value, ...labels }) => {
    const displayNameFromDS = legendFormat.replace(/{{(\w+)}}/g, (_, name) => labels[name] ?? "");
    return frame([{ value }], [], { labels, config: { displayNameFromDS } });
  });
}
