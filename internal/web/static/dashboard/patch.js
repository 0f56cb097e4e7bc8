// Redraws in place, so that a live update disturbs no focus, click or selection.
import { el } from '../shared/dom.js';

/** Makes the children of element equal these. They must have no listeners: see onAction. */
export function patch(element, ...children) {
  const focused = element.contains(document.activeElement) ? { ...document.activeElement.dataset } : {};
  copyChildren(element, el('div', null, children));
  if (!focused.action) return;
  // Rows may have shifted, and the focus belongs with its node, not with its place.
  const same = [...element.querySelectorAll('[data-action]')].find(({ dataset }) => dataset.action === focused.action && dataset.value === focused.value);
  same?.focus({ preventScroll: true });
}

function copyChildren(to, from) {
  const wanted = [...from.childNodes];
  while (to.childNodes.length > wanted.length) to.lastChild.remove();
  wanted.forEach((child, i) => {
    const present = to.childNodes[i];
    if (!present) to.append(child);
    else if (present.isEqualNode(child)) return;
    else if (present.nodeName === child.nodeName && child instanceof Element) copyElement(present, child);
    else present.replaceWith(child);
  });
}

function copyElement(to, from) {
  for (const name of to.getAttributeNames()) {
    if (!from.hasAttribute(name)) to.removeAttribute(name);
  }
  for (const { name, value } of from.attributes) {
    if (name === 'style') to.style.cssText = value;
    else to.setAttribute(name, value);
  }
  copyChildren(to, from);
}
