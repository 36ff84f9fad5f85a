// One object: what it is, its neighbourhood, and why it was reconciled.

import { get } from "../api.js";
import { h } from "../dom.js";
import { badge, code, empty, foldedPanel, notice, panel, quiet, row } from "../parts.js";
import { kindName, refAt, refName } from "../refs.js";
import { region } from "../region.js";
import { neighbourhood } from "./graph.js";
import { activityPanel, questionPanel } from "./why.js";

/** @param {Visit} visit @returns {View} */
export function objectView(visit) {
  const ref = refAt(visit.path);
  const load = () => stored(visit);
  return {
    title: `${ref.kind} ${ref.name}`,
    body: [
      h("header", { class: "heading" },
        h("p", { class: "quiet" }, kindName(ref)),
        h("h1", {}, refName(ref)),
        region(visit, { load, render: labels, every: 5000 })),
      panel("Neighbourhood", quiet("An arrow points to what an object depends on."), neighbourhood(visit, ref)),
      activityPanel(visit),
      questionPanel(visit),
      foldedPanel(visit, "body", "Stored object", () => region(visit, { load, render: body, every: 5000 })),
    ],
  };
}

/**
 * An absent object is no error here: others may be waiting for it.
 * @param {Visit} visit
 * @returns {Promise<Stored | null>}
 */
async function stored({ signal, path }) {
  /** @type {Why} */
  const { exists } = await get(signal, [...path, "why"]);
  return exists ? get(signal, path) : null;
}

/** @param {Stored | null} stored */
function labels(stored) {
  if (!stored) return notice("warn", "This object is not in the graph.", "It does not exist, or its kind is not watched.");
  const pairs = Object.entries(stored.object.metadata?.labels ?? {});
  return pairs.length > 0 && row(pairs.map(([key, value]) => badge("plain", `${key}=${value}`)));
}

/** @param {Stored | null} stored */
function body(stored) {
  return stored ? h("pre", {}, code(JSON.stringify(stored.object, null, 2))) : empty("Nothing is stored.");
}
