// A part of a view that loads its own data, keeps it fresh, and shows its own failures.

import { ApiError } from "./api.js";
import { fill, find, h } from "./dom.js";
import { empty, notice } from "./parts.js";
import { reload } from "./route.js";
import { allowPrompt } from "./token.js";

const RETRY_MS = 3000;

const offline = find("#offline", HTMLElement);
/** The regions that cannot reach the service. @type {Set<HTMLElement>} */
const cutOff = new Set();

/**
 * @template T
 * @param {Visit} visit
 * @param {object} how
 * @param {() => Promise<T>} how.load
 * @param {(data: T) => Child} how.render
 * @param {number} [how.every] Milliseconds from one load to the next. Without it, there is one.
 */
export function region({ signal, loading }, { load, render, every }) {
  const element = h("div", { class: "region" }, empty("Loading…"));
  let shown = "";
  let timer = 0;

  /**
   * Redraws only for news, and leaves that to a later turn during a click or a selection.
   * @param {string} state
   * @param {() => Child} draw
   */
  function show(state, draw) {
    const selection = getSelection();
    const selecting = selection?.type === "Range" && element.contains(selection.anchorNode);
    if (state === shown || (shown && every && (selecting || element.matches(":active")))) return;
    fill(element, draw());
    shown = state;
  }

  async function refresh() {
    let unreachable = false;
    try {
      const data = await load();
      show(JSON.stringify(data), () => render(data));
    } catch (error) {
      if (signal.aborted) return;
      unreachable = error instanceof ApiError && error.unreachable;
      if (!unreachable) show(String(error), () => failure(error));
      else if (!shown) fill(element, empty("Waiting for the service…"));
    }
    if (signal.aborted) return;
    markCutOff(element, unreachable);
    schedule(unreachable ? RETRY_MS : every);
  }

  /**
   * A hidden tab asks nothing until it is looked at again.
   * @param {number} [delay]
   */
  function schedule(delay) {
    if (!delay) return;
    timer = setTimeout(() => {
      if (document.hidden) document.addEventListener("visibilitychange", refresh, { once: true, signal });
      else refresh();
    }, delay);
  }

  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    markCutOff(element, false);
  });
  loading.push(refresh());
  return element;
}

/** @param {HTMLElement} element @param {boolean} isCutOff */
function markCutOff(element, isCutOff) {
  if (isCutOff) cutOff.add(element);
  else cutOff.delete(element);
  element.classList.toggle("stale", isCutOff);
  offline.hidden = cutOff.size === 0;
}

/** @type {Record<number, string>} */
const HEADINGS = { 400: "That cannot be asked.", 401: "A token is needed.", 403: "Not allowed.", 404: "Not found." };

/** @param {unknown} error */
function failure(error) {
  if (!(error instanceof ApiError)) {
    reportError(error);
    return notice("bad", "The page has a fault.", String(error));
  }
  const again = h("button", { type: "button" }, error.status === 401 ? "Enter a token" : "Try again");
  again.addEventListener("click", () => {
    allowPrompt();
    reload();
  });
  const final = [400, 403, 404].includes(error.status);
  return notice("bad", HEADINGS[error.status] ?? "That failed.", error.message, !final && again);
}
