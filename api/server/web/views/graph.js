// An object's neighbourhood: dependents on one side, dependencies on the other.
//
// Edges come counted by type and kind, and only small groups are drawn object by object. A large
// one is a single card, which opens a page at a time, so the size of a hub does not matter.

import { get, getAll } from "../api.js";
import { h } from "../dom.js";
import { number, sum } from "../format.js";
import { badge, blindWarning, code, cutShort, field, pager, quiet, row, targetBadges } from "../parts.js";
import { kindName, kindParameter, objectPath, refName } from "../refs.js";
import { region } from "../region.js";
import { amend, href } from "../route.js";
import { wires } from "./wires.js";

/** The most objects that are drawn for one group, and for one side. */
const PER_GROUP = 4;
const PER_SIDE = 12;
const PAGE = 10;
/** The most fields that are spelt out for one edge. */
const FIELDS = 2;

/**
 * @typedef {"dependents" | "dependencies"} Side
 * @typedef {EdgeGroup & {side: Side, key: string, small: boolean, edges?: List<Edge>}} Group
 */

/** @param {Visit} visit @param {Ref} ref */
export function neighbourhood(visit, ref) {
  return region(visit, {
    every: 5000,
    load: () => Promise.all([loadSide(visit, "dependents"), loadSide(visit, "dependencies")]),
    render: ([dependents, dependencies]) => {
      const graph = h("div", { class: "graph" },
        column(visit, "Dependents", dependents),
        centre(ref, dependents.items),
        column(visit, "Dependencies", dependencies));
      graph.prepend(wires(graph));
      const blind = [...(dependents.blind ?? []), ...(dependencies.blind ?? [])];
      return [
        blindWarning(blind, "There may be edges that are not shown."),
        cutShort(dependents.truncated || dependencies.truncated),
        graph,
      ];
    },
  });
}

/** @param {Visit} visit @param {Side} side @returns {Promise<List<Group>>} */
async function loadSide({ signal, path, query }, side) {
  /** @type {List<EdgeGroup>} */
  const groups = await getAll(signal, [...path, side, "groups"]);
  let room = PER_SIDE;
  const items = groups.items.map(async (group) => {
    const kind = kindParameter(group);
    const key = [side, group.type, kind].join(" ");
    const open = key === query.open;
    const small = group.count <= Math.min(PER_GROUP, room);
    if (small) room -= group.count;
    const page = { type: group.type, kind, fields: true, limit: PAGE, continue: !small && query.page };
    /** @type {List<Edge> | undefined} */
    const edges = small || open ? await get(signal, [...path, side], page) : undefined;
    return { ...group, side, key, small, edges };
  });
  return { ...groups, items: await Promise.all(items) };
}

/** @param {Ref} ref @param {Group[]} dependents */
function centre(ref, dependents) {
  const missing = dependents.some((it) => it.missing > 0);
  return h("div", { class: `node centre ${missing ? "missing" : ""}` },
    row(h("span", { class: "kind" }, ref.kind), missing && badge("bad", "missing")),
    refName(ref));
}

/** @param {Visit} visit @param {string} title @param {List<Group>} groups */
function column(visit, title, { items, blind }) {
  const drawn = items.map((group) => h("div", { class: "group" },
    h("div", { class: "type" }, code(group.type)),
    group.small ? group.edges?.items.map((edge) => node(edge, group.side)) : stack(visit, group)));
  return h("section", { class: `side ${title.toLowerCase()}`, "aria-label": title },
    h("h3", {}, title, " ", quiet(number(sum(items.map((it) => it.count))))),
    h("div", { class: "groups" }, items.length > 0 ? drawn : h("p", { class: "none" }, blind ? "None known" : "None")));
}

/**
 * The object at the far end of an edge, with what is to be said about it.
 * @param {Edge} edge
 * @param {Side} side
 */
function far(edge, side) {
  const ref = side === "dependents" ? edge.from : edge.to;
  // A dependent exists; the state of its edge's target is that of the centre.
  const seen = side === "dependents" ? { ...edge, target: /** @type {Target} */ ("present") } : edge;
  const all = edge.fields ?? [];
  const fields = all.length > 0 && h("span", { class: "fields", title: all.join("\n") },
    all.slice(0, FIELDS).map(field),
    all.length > FIELDS && `and ${number(all.length - FIELDS)} more`);
  return { ref, link: href(objectPath(ref)), target: seen.target, badges: targetBadges(seen), fields };
}

/** @param {Edge} edge @param {Side} side */
function node(edge, side) {
  const { ref, link, target, badges, fields } = far(edge, side);
  return h("a", { class: `node ${target} ${edge.optional ? "optional" : ""}`, href: link },
    row(h("span", { class: "kind", title: kindName(ref) }, ref.kind), refName(ref), badges),
    fields);
}

/** @param {Visit} visit @param {Group} group */
function stack(visit, { side, key, edges, ...group }) {
  const toggle = h("a", {
    class: "row", href: amend(visit, { open: edges ? "" : key, page: "" }),
    "data-key": key, "aria-expanded": String(Boolean(edges)),
  },
    h("strong", {}, number(group.count)),
    h("span", { class: "kind", title: kindName(group) }, group.kind),
    side === "dependencies" && group.missing > 0 && badge("bad", `${number(group.missing)} missing`),
    h("span", { class: "action" }, edges ? "Hide" : "Show"));
  const members = edges?.items.map((edge) => {
    const { ref, link, badges, fields } = far(edge, side);
    return h("li", {}, h("a", { href: link }, row(refName(ref), badges), fields));
  });
  return h("div", { class: "node stack" }, toggle, edges && [h("ul", {}, members), pager(visit, edges)]);
}
