// All of the page's state is in the URL's fragment, as `#/segment/segment?query`. A fragment works
// under any path prefix, and the server needs to know none of the routes.

/** @returns {Route} */
export function currentRoute() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return {
    path: path.split("/").filter(Boolean).map(decode),
    query: Object.fromEntries(new URLSearchParams(query.join("?"))),
  };
}

/** @param {string} segment */
function decode(segment) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment; // Typed by hand, with a bare `%`.
  }
}

/**
 * Writes a relative URL, without the parameters that are empty.
 * @param {string[]} path
 * @param {Query} query
 */
export function encode(path, query) {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return path.map(encodeURIComponent).join("/") + (search && `?${search}`);
}

/** @param {string[]} path @param {Query} [query] */
export function href(path, query = {}) {
  return `#/${encode(path, query)}`;
}

/**
 * A link to the same view with some parameters changed.
 * @param {Route} route
 * @param {Query} changes
 */
export function amend(route, changes) {
  return href(route.path, { ...route.query, ...changes });
}

/**
 * Follows a link. One to where the page already is loads that again.
 * @param {string} link
 */
export function go(link) {
  const before = location.href;
  location.hash = link;
  if (location.href === before) reload();
}

export function reload() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}
