// Why an object was reconciled, and whether a change to another one would wake it.

import { get } from "../api.js";
import { h } from "../dom.js";
import {
  badge, blindWarning, code, controllerLink, cutShort, empty, panel, prose, quiet, row, targetBadges,
} from "../parts.js";
import { isSame, refLink, refParameter } from "../refs.js";
import { region } from "../region.js";
import { amend, go } from "../route.js";
import { searchBox } from "../search.js";
import { causeList, deliveryTable, requestState, workers } from "./activity.js";

/** @type {Record<string, [Tone, string]>} */
const VERDICTS = {
  yes: ["good", "Yes, every change"],
  sometimes: ["warn", "Only some changes"],
  no: ["bad", "No"],
};

/** @param {Visit} visit */
export function activityPanel(visit) {
  return panel("Why it ran", null, region(visit, {
    every: 2000,
    load: () => get(visit.signal, [...visit.path, "why"]),
    render: (/** @type {Why} */ why) =>
      why.controllers.length > 0 ? why.controllers.map(activity) : empty("No controller is for this kind."),
  }));
}

/** @param {ControllerWhy} controller */
function activity({ name, queue, times, deliveries, subscribers, obstacles }) {
  return h("article", {},
    h("div", { class: "inset" },
      row(h("h3", {}, controllerLink(name)), queue ? requestState(queue) : badge("plain", "idle"), workers(subscribers)),
      queue && row(quiet("Woken by"), causeList(queue)),
      times && row(quiet("Wakes at"), times.map((time) => code(time))),
      obstacleList(obstacles),
      deliveries.length === 0 && h("p", { class: "quiet" }, "No recent deliveries.")),
    deliveries.length > 0 && deliveryTable(deliveries, { named: false }));
}

/** @param {Visit} visit */
export function questionPanel(visit) {
  const { changed } = visit.query;
  const ask = (/** @type {string} */ text) => go(amend(visit, { changed: text }));
  const box = searchBox({
    id: "changed",
    label: "The object that changes",
    placeholder: "Search, or type Kind/namespace/name",
    value: changed,
    pick: (ref) => ask(refParameter(ref)),
    submit: ask,
  }, h("button", { "data-key": "ask" }, "Ask"));
  return panel("Would a change to another object wake it?", box, changed && region(visit, {
    every: 5000,
    load: () => get(visit.signal, [...visit.path, "why"], { changed }),
    render: answer,
  }));
}

/** @param {Why} why */
function answer({ object, changed, controllers, obstacles, truncated, blind }) {
  const verdicts = controllers.map(({ name, wakes = "", paths, obstacles }) => {
    const [tone, words] = VERDICTS[wakes] ?? ["plain", wakes];
    return h("article", { class: "inset" },
      row(h("h3", {}, controllerLink(name)), badge(tone, words), changed && [quiet("when this changes:"), refLink(changed)]),
      paths.filter((it) => it.edges.length > 0).map((it) => chain(object, it)),
      obstacleList(obstacles));
  });
  return [
    blindWarning(blind, "This answer may be wrong."),
    cutShort(truncated),
    obstacles.length > 0 && h("div", { class: "inset" }, obstacleList(obstacles)),
    verdicts,
  ];
}

/**
 * A path, whose edges may point either way.
 * @param {Ref} start
 * @param {ControllerWhy["paths"][0]} path
 */
function chain(start, { watch, edges }) {
  let at = start;
  const hops = edges.map((edge) => {
    const forward = isSame(edge.from, at);
    at = forward ? edge.to : edge.from;
    const hop = h("span", { class: "hop", title: edge.fields?.join("\n") },
      forward ? "─ " : "← ", code(edge.type), forward ? " →" : " ─");
    return [hop, refLink(at), forward && targetBadges(edge)];
  });
  return h("div", { class: "row chain" }, refLink(start), hops, watch && quiet("(watch ", code(watch), ")"));
}

/** @param {Obstacle[]} obstacles */
function obstacleList(obstacles) {
  const items = obstacles.map(({ type, message }) => h("li", {}, badge("warn", type), " ", prose(message)));
  return items.length > 0 && h("ul", { class: "obstacles" }, items);
}
