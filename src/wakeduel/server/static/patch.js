// The service's templates escape every name, and the CSP runs no script that markup could hold.
const asIs = { createHTML: (text) => text };
const policy = window.trustedTypes?.createPolicy("leaderboard", asIs) ?? asIs;

const keyOf = (node) => `${node.nodeName} ${node.id || node.dataset?.key || ""}`;
// What the reader has opened, and what a search has hidden.
const READERS_OWN = ["open", "hidden"];

// Nodes are kept and updated, so that a refresh takes no focus, selection or click in progress.
export function patch(node, html) {
  const focused = document.activeElement;
  patchChildren(node, new DOMParser().parseFromString(policy.createHTML(html), "text/html").body);
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
}

function patchChildren(node, model) {
  const spare = new Map();
  for (const child of node.childNodes) {
    if (!spare.has(keyOf(child))) spare.set(keyOf(child), []);
    spare.get(keyOf(child)).push(child);
  }
  const wanted = [...model.childNodes].map((next) => {
    const kept = spare.get(keyOf(next))?.shift();
    if (kept && !kept.isEqualNode(next)) update(kept, next);
    return kept ?? next;
  });
  for (const child of [...spare.values()].flat()) child.remove();
  let cursor = node.firstChild;
  for (const child of wanted) {
    if (child === cursor) cursor = cursor.nextSibling;
    else node.insertBefore(child, cursor);
  }
}

function update(node, model) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.data = model.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!model.hasAttribute(name) && !READERS_OWN.includes(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  patchChildren(node, model);
}
