// Reading from the API. The page never writes.

import { encode } from "./route.js";
import { currentToken, replaceToken } from "./token.js";

const TIMEOUT_MS = 30_000;

/** A request that got no good answer. */
export class ApiError extends Error {
  /** @param {number} status 0 if nothing answered. @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }

  /** The service is down, as seen directly or through a proxy. */
  get unreachable() {
    return [0, 502, 503, 504].includes(this.status);
  }
}

/**
 * Gets `v1/PATH`, relative to the page. On a 401 it asks for a token and tries again.
 * @template T
 * @param {AbortSignal} signal
 * @param {string[]} path
 * @param {Query} [query]
 * @returns {Promise<T>}
 */
export async function get(signal, path, query = {}) {
  // Browsers resolve these segments even when they are percent-encoded, and would ask for another route.
  const dots = path.find((it) => it === "." || it === "..");
  if (dots) throw new ApiError(400, `A browser cannot ask about something that is named "${dots}".`);

  for (;;) {
    const token = currentToken();
    const { status, body } = await exchange(`v1/${encode(path, query)}`, token, signal);
    if (status === 200 && body) return body;
    const detail = String(body?.detail ?? `The reply, with status ${status}, is not one of wakegraph's.`);
    if (status !== 401 || !(await replaceToken(token, detail))) throw new ApiError(status, detail);
  }
}

/**
 * Gets every page of a list that is known to be short.
 * @template T
 * @param {AbortSignal} signal
 * @param {string[]} path
 * @returns {Promise<List<T>>}
 */
export async function getAll(signal, path) {
  /** @type {List<T>} */
  let list = await get(signal, path);
  while (list.continue) {
    /** @type {List<T>} */
    const next = await get(signal, path, { continue: list.continue });
    list = { ...next, items: [...list.items, ...next.items] };
  }
  return list;
}

/** @param {string} url @param {string} token @param {AbortSignal} signal */
async function exchange(url, token, signal) {
  try {
    const response = await fetch(url, {
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      cache: "no-store",
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    return { status: response.status, body: parse(await response.text()) };
  } catch {
    signal.throwIfAborted();
    throw new ApiError(0, "The service does not answer.");
  }
}

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined; // A proxy's own page.
  }
}
