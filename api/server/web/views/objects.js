// The list of objects.

import { h } from "../dom.js";
import { blindWarning, empty, filters, heading, pager, panel, quiet, table } from "../parts.js";
import { objectPath } from "../refs.js";
import { region } from "../region.js";
import { href } from "../route.js";
import { findObjects } from "../search.js";

/** @param {Visit} visit @returns {View} */
export function objectsView(visit) {
  const { search, kind, namespace, cluster, labels, page } = visit.query;
  const query = { search, kind, namespace, cluster, labelSelector: labels, continue: page };
  const filtered = Object.values(query).some(Boolean);
  const list = region(visit, {
    load: () => findObjects(visit.signal, { ...query, limit: 50 }),
    render: (list) => [
      blindWarning(list.blind, "There may be objects that are not shown."),
      list.items.length > 0
        ? table(["Name", "Kind", "Namespace", "Cluster"], list.items.map(cells))
        : empty(filtered ? "No object matches." : "The graph holds no objects yet."),
      pager(visit, list),
    ],
  });
  const form = filters(visit, [
    ["search", "Name", "part of a name"],
    ["kind", "Kind", "Secret, or Kind.group"],
    ["namespace", "Namespace", "any"],
    ["cluster", "Cluster", "any"],
    ["labels", "Labels", "app=web"],
  ]);
  return {
    title: "Objects",
    body: [heading("Objects", "Everything in the graph."), form, panel("Matches", null, list)],
  };
}

/** @param {Ref} ref */
function cells(ref) {
  return [
    h("a", { href: href(objectPath(ref)) }, ref.name),
    [ref.kind, ref.group && quiet(`.${ref.group}`)],
    ref.namespace,
    ref.cluster,
  ];
}
