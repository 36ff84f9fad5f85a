// The first view: whether anything needs attention.

import { get, getAll } from "../api.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import { badge, code, heading, notice, panel, tile } from "../parts.js";
import { region } from "../region.js";
import { href } from "../route.js";
import { controllerTable } from "./controllers.js";
import { ruleSourceWarning, sourceSummary } from "./sources.js";

/** Missing references are counted up to this many. */
const COUNTED = 500;

/** @param {Visit} visit @returns {View} */
export function overview(visit) {
  const { signal } = visit;
  const tiles = h("div", { class: "tiles" },
    region(visit, { load: () => get(signal, ["status"]), render: statusTiles, every: 5000 }),
    region(visit, { load: () => get(signal, ["missing"], { limit: COUNTED }), render: missingTile }),
    region(visit, { load: () => getAll(signal, ["lint"]), render: lintTile }));
  return {
    title: "Overview",
    body: [
      heading("Overview", "Search for an object to see what it depends on, and why it was or was not reconciled."),
      tiles,
      panel("Controllers", null, controllerTable(visit)),
    ],
  };
}

/** @param {Status} status */
function statusTiles(status) {
  const { figure, note } = sourceSummary(status);
  return [
    ruleSourceWarning(status),
    status.objects === 0 && notice("info", "The graph is empty.",
      ["Watch a cluster with ", code("wakegraph serve --kubeconfig FILE"), ", or send objects with ", code("wakegraph ingest"), "."]),
    tile("Objects", number(status.objects), badge("plain", "in the graph"), href(["objects"])),
    tile("Watches in sync", figure, note, href(["sources"])),
  ];
}

/** @param {List<Edge>} list */
function missingTile({ items, blind, continue: more }) {
  const note = items.length > 0 ? badge("bad", "to absent objects") : noneFound(blind);
  return tile("Missing references", number(items.length) + (more ? "+" : ""), note, href(["missing"]));
}

/** @param {List<Finding>} list */
function lintTile({ items, blind }) {
  const note = items.length > 0 ? badge("warn", "worth a look") : noneFound(blind);
  return tile("Lint findings", number(items.length), note, href(["lint"]));
}

/** @param {Blind[] | undefined} blind */
function noneFound(blind) {
  return blind ? badge("warn", "may be incomplete") : badge("good", "none found");
}
