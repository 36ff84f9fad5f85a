// Finding objects by name, and a box that suggests them as one types.

import { ApiError, get } from "./api.js";
import { fill, h } from "./dom.js";
import { refLabel } from "./refs.js";

const PAUSE_MS = 150;
/** How many matches are ranked, and how many of those are shown. */
const RANKED = 200;
const SHOWN = 8;

/**
 * Lists objects. A `search` that is part of no name is also read as `[Kind/][namespace/]name[@cluster]`.
 * @param {AbortSignal} signal
 * @param {Query} query
 * @returns {Promise<List<Ref>>}
 */
export async function findObjects(signal, query) {
  /** @type {List<Ref>} */
  const named = await get(signal, ["objects"], query);
  const parts = /^(?:([A-Z][\w.-]*)\/)?(?:([\w.-]+)\/)?(.*?)(?:@([^@\s]+))?$/.exec(String(query.search ?? ""));
  if (named.items.length > 0 || !parts || parts[3] === parts[0]) return named;
  const [, kind = query.kind, namespace = query.namespace, search, cluster = query.cluster] = parts;
  return get(signal, ["objects"], { ...query, kind, namespace, search, cluster });
}

/**
 * Whole names first, then beginnings.
 * @param {Ref[]} refs
 * @param {string} text
 */
function best(refs, text) {
  const sought = text.toLowerCase().replace(/^.*\/|@.*$/g, "");
  const rank = (/** @type {Ref} */ { name }) => Number(name !== sought) + Number(!name.startsWith(sought));
  return refs.toSorted((a, b) => rank(a) - rank(b)).slice(0, SHOWN);
}

/**
 * @param {object} box
 * @param {string} box.id
 * @param {string} box.label
 * @param {string} box.placeholder
 * @param {string} [box.value]
 * @param {(ref: Ref) => void} box.pick Called with a suggestion that was chosen.
 * @param {(text: string) => void} box.submit Called on Enter when none was.
 * @param {Child[]} after The rest of the form.
 */
export function searchBox({ id, label, placeholder, value, pick, submit }, ...after) {
  const input = h("input", {
    id, placeholder, value, "data-key": id, autocomplete: "off", autocapitalize: "off", spellcheck: "false",
    role: "combobox", "aria-label": label, "aria-controls": `${id}-list`, "aria-autocomplete": "list",
    "aria-expanded": "false",
  });
  const list = h("ul", { id: `${id}-list`, role: "listbox", "aria-label": "Suggestions", tabindex: "-1", hidden: true });
  const form = h("form", { class: "search" }, h("div", {}, input, list), after);

  /** @type {Ref[]} */
  let found = [];
  let active = -1;
  let timer = 0;
  let asking = new AbortController();

  /** @param {Ref[]} refs @param {string} [note] */
  function offer(refs, note) {
    found = refs;
    const options = refs.map((ref, at) => {
      const option = h("li", { id: `${id}-${at}`, role: "option" }, refLabel(ref));
      option.addEventListener("click", () => finish(ref));
      return option;
    });
    fill(list, [options, note && h("li", { class: "quiet", role: "presentation" }, note)]);
    list.hidden = !list.firstChild;
    input.ariaExpanded = String(!list.hidden);
    activate(-1);
  }

  /** @param {number} at */
  function activate(at) {
    active = at;
    list.querySelectorAll("[role=option]").forEach((it, place) => (it.ariaSelected = String(place === at)));
    if (at < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", `${id}-${at}`);
  }

  function cancel() {
    clearTimeout(timer);
    asking.abort();
    asking = new AbortController();
  }

  function close() {
    cancel();
    offer([]);
  }

  /** @param {Ref | undefined} ref */
  function finish(ref) {
    close();
    if (ref) pick(ref);
    else submit(input.value.trim());
  }

  async function suggest() {
    const search = input.value.trim();
    if (!search) return close();
    try {
      const { items } = await findObjects(asking.signal, { search, limit: RANKED });
      const more = items.length > SHOWN ? "There are more." : undefined;
      offer(best(items, search), items.length > 0 ? more : "No object has such a name.");
    } catch (error) {
      if (error instanceof ApiError) offer([], error.message);
      else if (!(error instanceof DOMException)) throw error;
    }
  }

  input.addEventListener("input", () => {
    cancel();
    activate(-1);
    timer = setTimeout(suggest, PAUSE_MS);
  });
  input.addEventListener("keydown", (event) => {
    if (event.key === "Escape") close();
    if (found.length === 0 || (event.key !== "ArrowDown" && event.key !== "ArrowUp")) return;
    event.preventDefault();
    activate((event.key === "ArrowDown" ? active + 1 : Math.max(active, 0) + found.length - 1) % found.length);
  });
  input.addEventListener("blur", close);
  // Otherwise the blur would close the list before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    finish(found[active]);
  });
  return form;
}
