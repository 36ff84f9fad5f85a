// What looks wrong with the rules.

import { get } from "../api.js";
import {
  badge, blindWarning, code, controllerLink, cutShort, empty, heading, pager, panel, prose, table,
} from "../parts.js";
import { refLink } from "../refs.js";
import { region } from "../region.js";

/** The findings that can mean a wake that never comes. */
const GRAVE = ["missing-watch", "rule-fails"];

/** @param {Visit} visit @returns {View} */
export function lintView(visit) {
  const list = region(visit, {
    load: () => get(visit.signal, ["lint"], { limit: 100, continue: visit.query.page }),
    render: (/** @type {List<Finding>} */ list) => [
      blindWarning(list.blind, "This list may be wrong or incomplete."),
      cutShort(list.truncated),
      list.items.length > 0
        ? table(["Finding", "Rule", "What is wrong", "Example"], list.items.map(cells))
        : empty("Nothing looks wrong."),
      pager(visit, list),
    ],
  });
  return {
    title: "Lint",
    body: [
      heading("Lint", "What looks wrong with the rules, given the objects and workers that there are."),
      panel("Findings", null, list),
    ],
  };
}

/** @param {Finding} finding */
function cells({ type, controller, edgeType, message, example }) {
  return [
    badge(GRAVE.includes(type) ? "bad" : "warn", type),
    controller ? controllerLink(controller) : edgeType && code(edgeType),
    prose(message),
    example && refLink(example),
  ];
}
