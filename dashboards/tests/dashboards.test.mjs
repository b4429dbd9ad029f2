// How the dashboards look for given query results. tests/e2e/dashboards tests the queries.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";

import { Grafana } from "./grafana.mjs";

function panels(dashboard) {
  const { panels } = JSON.parse(readFileSync(new URL(`../${dashboard}.json`, import.meta.url)));
  const key = ({ type, title }) => (type === "row" ? `Row ${title}` : title);
  return Object.fromEntries(panels.map((panel) => [key(panel), panel]));
}

const fleet = panels("fleet");
const node = panels("node");
const all = [...Object.values(fleet), ...Object.values(node)];

const brief = ({ text, color }) => `${text}: ${color}`;
const pair = (instance, peer, value) => ({ instance, peer, value });
const zonePair = (clock_zone, peer_zone, value) => ({ clock_zone, peer_zone, value });

test("panels fit the grid and do not overlap", () => {
  for (const dashboard of [fleet, node]) {
    const taken = new Set();
    for (const { title, gridPos: at } of Object.values(dashboard)) {
      assert.ok(at.x + at.w <= 24, `${title} sticks out`);
      for (let cell = 0; cell < at.w * at.h; cell++) {
        const place = `${at.x + (cell % at.w)},${at.y + Math.floor(cell / at.w)}`;
        assert.ok(!taken.has(place), `${title} overlaps at ${place}`);
        taken.add(place);
      }
    }
  }
});

for (const version of [11, 12]) {
  describe(`Grafana ${version}`, () => {
    const grafana = new Grafana(version);
    const stat = async (panel, ...results) => (await grafana.stat(panel, ...results)).map(brief);
    const looks = (panel, values) =>
      stat(
        panel,
        values.map((value) => ({ value })),
      );

    test("a missing value is grey, and claims nothing", async () => {
      const wrong = [];
      for (const panel of all.filter(({ type }) => type === "stat")) {
        const shown = await stat(panel);
        for (const value of [null, NaN]) shown.push(...(await looks(panel, [value])));
        if (shown.some((it) => it !== "Not known: gray")) wrong.push(`${panel.title}: ${shown}`);
      }
      assert.deepEqual(wrong, []);
    });

    test("an exporter that reports no event says so", async () => {
      const none = (panel, value) => stat(panel, [], [{ value }]);
      assert.deepEqual(await none(fleet.Outliers, 0), ["None named: text"]);
      assert.deepEqual(await none(fleet["Scans working"], 0), ["None configured: text"]);
      assert.deepEqual(await none(fleet["Unwatched clients"], 0), ["None seen: text"]);
      assert.deepEqual(await none(node["Time to budget"], 0), ["No forecast: text"]);
      assert.deepEqual(await none(node["Last step"], 0), ["None seen: text"]);
      assert.deepEqual(await none(node["Last jump"], 0), ["None seen: text"]);
      assert.deepEqual(await looks(node["Time to budget"], [0]), ["0 s: text"]);
    });

    test("only a share that is low has a warning colour", async () => {
      assert.deepEqual(await looks(fleet.Headroom, [-3, 0.3, 0.9]), [
        "-300%: red",
        "30%: yellow",
        "90%: text",
      ]);
      assert.deepEqual(await looks(fleet.Coverage, [0.8, 1]), ["80%: yellow", "100%: green"]);
      assert.deepEqual(await looks(fleet["Scans working"], [0, 1]), ["0%: yellow", "100%: text"]);
    });

    test("a label is shown as the value", async () => {
      assert.deepEqual(await stat(node.Zone, [{ clock_zone: "01", value: 1 }]), ["01: text"]);
      assert.deepEqual(await stat(node["Trusted time"], [{ source: "tier", value: 1 }]), [
        "tier: text",
      ]);
      assert.deepEqual(await stat(node["Clock source"], [{ clocksource: "tsc", value: 1 }]), [
        "tsc: text",
      ]);
    });

    test("being ordered is green under its own name, and distance is no warning", async () => {
      assert.deepEqual(await looks(fleet.Verdict, [0, 1, 2, 3]), [
        "Within budget: green",
        "Cannot tell: yellow",
        "Over budget: red",
        "Ordered across zones: green",
      ]);
      for (const { Scopes } of [fleet, node]) {
        assert.deepEqual(await stat(Scopes, [{ value: 4 }], [{ value: 0 }], [{ value: 3 }]), [
          "Too far apart to tell: text",
          "Within budget: green",
          "Ordered across zones: green",
        ]);
      }
    });

    test("each zone has a tile, in alphabetical order", async () => {
      const zones = Array.from({ length: 50 }, (_, n) => ({
        clock_zone: `z${59 - n}`,
        value: n % 3,
      }));
      const tiles = await grafana.stat(fleet["Verdict by zone"], zones);
      assert.equal(tiles.length, 50);
      assert.deepEqual(tiles.slice(0, 3), [
        { title: "z10", text: "Cannot tell", color: "yellow" },
        { title: "z11", text: "Within budget", color: "green" },
        { title: "z12", text: "Over budget", color: "red" },
      ]);
    });

    test("every matrix is sorted both ways, and leaves missing cells unpainted", async () => {
      const matrices = {
        "Node by node": pair,
        "Zone by zone: order margin": zonePair,
        "Zone by zone: skew": zonePair,
      };
      for (const [title, cell] of Object.entries(matrices)) {
        const series = [cell("c", "b", 2), cell("a", "c", 2), cell("b", "a", NaN)];
        const { columns, rows } = await grafana.table(fleet[title], series);
        assert.deepEqual(columns.slice(1), ["a", "b", "c"], title);
        assert.deepEqual(
          rows.map(([name]) => name.text),
          ["a", "b", "c"],
          title,
        );
        assert.deepEqual(rows[1].slice(1).map(brief), Array(3).fill("–: transparent"), title);
      }
    });

    test("each table's overwrites are held against the budget and the spread", async () => {
      const share = (limit, value) => ({ table: "shop.cart", limit, value });
      const series = [share("spread", 0.001), share("budget", 0.25)];
      const { columns, rows } = await grafana.table(fleet["Overwrites at risk"], series);
      assert.deepEqual(columns.slice(1), ["budget", "spread"]);
      assert.deepEqual(
        rows[0].map(({ text }) => text),
        ["shop.cart", "25%", "0.100%"],
      );
    });

    test("only a positive order margin is green", async () => {
      const series = [zonePair("a", "b", 0.02), zonePair("a", "c", 0), zonePair("a", "d", -0.003)];
      const { rows } = await grafana.table(fleet["Zone by zone: order margin"], series);
      assert.deepEqual(rows[0].slice(1).map(brief), ["20 ms: green", "0 s: gray", "-3 ms: gray"]);
    });

    test("the node matrix paints only pairs that are over budget", async () => {
      const series = [pair("a", "a", 0.1), pair("a", "b", 40), pair("b", "a", -40)];
      const { rows } = await grafana.table(fleet["Node by node"], series);
      assert.deepEqual(
        rows.map((row) => row.map(brief)),
        [
          ["a: transparent", "10%: transparent", "4000%: orange"],
          ["b: transparent", "-4000%: blue", "–: transparent"],
        ],
      );
    });

    test("a state's colour does not depend on its place in the result", async () => {
      const series = ["down", "over", "unknown", "within"].map((state) => ({ state, value: 1 }));
      assert.deepEqual(await grafana.lines(fleet["Probed pairs"], series), {
        down: "orange",
        over: "red",
        unknown: "gray",
        within: "green",
      });
    });
  });
}
