/** Building elements. Strings only ever become text nodes, so no name can turn into markup. */

export const find = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const cell = (className, ...children) => element("td", { className }, ...children);

/** A name that may be cut short, and shows in full under the pointer. */
export const nameIn = (tag, name, content = name) =>
  element(tag, { className: "name", title: name }, content);

export function setBadge(node, { label, tone = "" }) {
  return Object.assign(node, { className: `badge ${tone}`, textContent: label });
}

/** Replaces only the children that differ, so that a click or a selection survives a refresh. */
export function refill(parent, children) {
  children.forEach((child, index) => {
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (old.isEqualNode(child)) return;
    else if (old.matches("tr"))
      refill(Object.assign(old, { className: child.className }), [...child.children]);
    else old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild.remove();
}
