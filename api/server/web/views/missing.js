// References to objects that do not exist.

import { get } from "../api.js";
import { h } from "../dom.js";
import {
  blindWarning, choice, code, cutShort, empty, field, filters, heading, pager, panel, row, table, targetBadges,
} from "../parts.js";
import { refLink } from "../refs.js";
import { region } from "../region.js";

/** @param {Visit} visit @returns {View} */
export function missingView(visit) {
  const { kind, namespace, cluster, all, page } = visit.query;
  const list = region(visit, {
    load: () => get(visit.signal, ["missing"], { kind, namespace, cluster, all, fields: true, limit: 50, continue: page }),
    render: (/** @type {List<Edge>} */ list) => [
      blindWarning(list.blind, "This list may be wrong or incomplete."),
      cutShort(list.truncated),
      list.items.length > 0
        ? table(["Object", "Refers to", "Edge type and fields"], list.items.map(cells))
        : empty("No missing references were found."),
      pager(visit, list),
    ],
  });
  return {
    title: "Missing references",
    body: [
      heading("Missing references", "Objects that name something that does not exist."),
      filters(visit, [["kind", "Kind", "Pod, or Kind.group"], ["namespace", "Namespace", "any"], ["cluster", "Cluster", "any"]]),
      panel("References", choice(visit, "all", { "": "Required", true: "Also optional and unknown" }), list),
    ],
  };
}

/** @param {Edge} edge */
function cells(edge) {
  return [
    refLink(edge.from),
    row(refLink(edge.to), targetBadges(edge)),
    [code(edge.type), h("span", { class: "fields" }, edge.fields?.map(field))],
  ];
}
