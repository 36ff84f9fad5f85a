// The arrows of a neighbourhood. CSS places the nodes, and the arrows follow them.

const SVG = "http://www.w3.org/2000/svg";
const HEAD = 7;

/**
 * Makes the layer that lies under `graph`, and redraws it whenever that changes size.
 * @param {HTMLElement} graph
 */
export function wires(graph) {
  const layer = document.createElementNS(SVG, "svg");
  layer.ariaHidden = "true";
  new ResizeObserver((_, observer) => {
    if (graph.isConnected) layer.replaceChildren(...draw(graph));
    else if (layer.firstChild) observer.disconnect();
  }).observe(graph);
  return layer;
}

/** @param {HTMLElement} graph */
function draw(graph) {
  const origin = graph.getBoundingClientRect();
  /** @param {Element} node */
  const ports = (node) => {
    const box = node.getBoundingClientRect();
    const y = box.top - origin.top + box.height / 2;
    return { left: box.left - origin.left, right: box.right - origin.left, y };
  };
  const centre = ports(graph.querySelector(".centre") ?? graph);

  return [...graph.querySelectorAll(".side .node")].map((node) => {
    const [from, to] = node.closest(".dependents") ? [ports(node), centre] : [centre, ports(node)];
    const [tip, base] = [to.left - 2, to.left - 2 - HEAD];
    const middle = (from.right + base) / 2;
    const wire = document.createElementNS(SVG, "g");
    wire.classList.add("wire", ...[...node.classList].filter((it) => it !== "node"));
    wire.append(
      path("line", `M${from.right} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${base} ${to.y}`),
      path("head", `M${tip} ${to.y}l${-HEAD} -4v8z`));
    return wire;
  });
}

/** @param {string} name @param {string} shape */
function path(name, shape) {
  const element = document.createElementNS(SVG, "path");
  element.setAttribute("class", name);
  element.setAttribute("d", shape);
  return element;
}
