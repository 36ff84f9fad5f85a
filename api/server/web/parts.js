// The pieces that views are made of.

import { h } from "./dom.js";
import { count, number } from "./format.js";
import { kindName } from "./refs.js";
import { amend, go, href } from "./route.js";

/** How many names a warning spells out. */
const NAMED = 5;

/** @param {Child[]} text */
export const quiet = (...text) => h("span", { class: "quiet" }, text);

/** @param {string} text */
export const code = (text) => h("code", {}, text);

/**
 * A message from the service, whose `backticks` mark code.
 * @param {string} text
 */
export const prose = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? code(part) : part));

/**
 * A field's path, which wraps at its dots.
 * @param {string} path
 */
export const field = (path) => h("span", {}, path.split(/(?=\.)/).map((part) => [h("wbr"), part]));

/** @param {Child[]} text */
export const empty = (...text) => h("p", { class: "empty" }, text);

/** @param {Tone} tone @param {string} text @param {string} [title] */
export const badge = (tone, text, title) => h("span", { class: `badge ${tone}`, title }, text);

/** @param {Child[]} items */
export const row = (...items) => h("div", { class: "row" }, items);

/** @param {string} name */
export const controllerLink = (name) => h("a", { href: href(["controllers", name]) }, name);

/** @param {string} title @param {Child} about */
export function heading(title, about) {
  return h("header", { class: "heading" }, h("h1", {}, title), h("p", { class: "quiet" }, about));
}

/**
 * A titled box.
 * @param {string} title
 * @param {Child} tools
 * @param {Child[]} content
 */
export function panel(title, tools, ...content) {
  return h("section", { class: "panel", "aria-label": title }, h("header", {}, h("h2", {}, title), tools), content);
}

/**
 * A panel that is open while the parameter `name` is set.
 * @param {Route} route
 * @param {string} name
 * @param {string} title
 * @param {() => Child} content
 */
export function foldedPanel(route, name, title, content) {
  const open = Boolean(route.query[name]);
  const link = { href: amend(route, { [name]: !open }), "data-key": name, "aria-expanded": String(open) };
  return panel(title, h("a", link, open ? "Hide" : "Show"), open && content());
}

/** @param {Tone} tone @param {string} lead @param {Child} text @param {Child} [action] */
export function notice(tone, lead, text, action) {
  const role = tone === "bad" ? "alert" : "status";
  return h("div", { class: `notice ${tone}`, role }, h("p", {}, h("strong", {}, lead), " ", text), action);
}

/**
 * One figure, and where to read more.
 * @param {string} label
 * @param {Child} figure
 * @param {Child} note
 * @param {string} link
 */
export function tile(label, figure, note, link) {
  return h("a", { class: "tile", href: link }, quiet(label), h("strong", {}, figure), h("span", {}, note));
}

/**
 * A table, whose rows become cards when the page is narrow. A column that starts with `#` holds numbers.
 * @param {string[]} columns
 * @param {Child[][]} rows
 */
export function table(columns, rows) {
  const labels = columns.map((it) => it.replace(/^#/, ""));
  const classes = columns.map((it) => it.startsWith("#") && "number");
  const head = labels.map((label, at) => h("th", { scope: "col", class: classes[at] }, label));
  const body = rows.map((cells) =>
    h("tr", {}, cells.map((cell, at) => h("td", { class: classes[at], "data-label": labels[at] }, cell && h("div", {}, cell)))));
  return h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
}

/**
 * A count in a table, where a zero should not catch the eye.
 * @param {number} value
 */
export const figure = (value) => (value ? number(value) : quiet("0"));

/** @type {Record<string, string>} */
const BLIND_REASONS = {
  "not-in-sync": "Not in sync",
  "not-watched": "Not watched",
  disconnected: "Disconnected",
  namespace: "Watched only in some namespaces",
  "unknown-references": "No rule says what these refer to",
};

/**
 * Warns that an answer may be incomplete, once for each reason.
 * @param {Blind[] | undefined} blind
 * @param {string} effect
 */
export function blindWarning(blind, effect) {
  return [...Map.groupBy(blind ?? [], (it) => it.reason)].map(([reason, kinds]) => {
    const names = [...new Set(kinds.map((it) => `${kindName(it)}@${it.cluster}`))];
    const rest = names.length > NAMED ? ` and ${count(names.length - NAMED, "other kind")}` : "";
    const text = `${names.slice(0, NAMED).join(", ")}${rest}. ${effect} `;
    const sources = h("a", { href: href(["sources"]) }, "See the sources");
    return notice("warn", `${BLIND_REASONS[reason] ?? "Not seen"}:`, [text, sources]);
  });
}

/** @param {boolean | undefined} truncated */
export function cutShort(truncated) {
  return truncated && notice("warn", "Cut short.", "The walk through the graph reached its bound, so there may be more.");
}

/**
 * What is wrong with an edge's target, if anything.
 * @param {Edge} edge
 * @returns {Child}
 */
export function targetBadges({ target, optional }) {
  return [
    target === "missing" && badge(optional ? "plain" : "bad", "missing", "The object does not exist."),
    target === "unknown" && badge("warn", "unknown", "Nothing of this kind has come from its cluster."),
    optional && badge("plain", "optional", "The dependent works without it."),
  ];
}

/**
 * Links that set one parameter, with the current one marked.
 * @param {Route} route
 * @param {string} name
 * @param {Record<string, string>} labels By value.
 */
export function choice(route, name, labels) {
  const links = Object.entries(labels).map(([value, label]) => h("a", {
    href: amend(route, { [name]: value, page: "" }),
    "aria-current": value === (route.query[name] ?? "") && "true",
  }, label));
  return h("div", { class: "choice" }, links);
}

/**
 * A form with a field for each of some parameters.
 * @param {Route} route
 * @param {[name: string, label: string, example: string][]} fields
 */
export function filters(route, fields) {
  const inputs = fields.map(([name, label, placeholder]) => h("label", {}, label, h("input", {
    name, placeholder, value: route.query[name], "data-key": name, spellcheck: "false", autocapitalize: "off",
  })));
  const form = h("form", { class: "filters" }, inputs, h("button", { "data-key": "filter" }, "Filter"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const values = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
    go(amend(route, { ...Object.fromEntries(values), page: "" }));
  });
  return form;
}

/** The API pages only forwards, so this remembers which page led to which. @type {Map<string, string>} */
const earlier = new Map();

/**
 * Links to the other pages of a list, whose token is the parameter `page`.
 * @param {Route} route
 * @param {List<unknown>} list
 */
export function pager(route, list) {
  const page = route.query.page ?? "";
  if (!page && !list.continue) return null;
  const at = (/** @type {string} */ token) => amend(route, { page: token });
  if (list.continue) earlier.set(at(list.continue), at(page));
  /** @param {string} label @param {string | undefined} link */
  const step = (label, link) => h("a", { href: link, "data-key": label, "aria-disabled": !link && "true" }, label);
  return h("nav", { class: "pager", "aria-label": "Pages" },
    step("First", page ? at("") : undefined),
    step("Previous", earlier.get(at(page))),
    step("Next", list.continue && at(list.continue)));
}
