// Element builders. Strings become text nodes, so nothing that a user wrote can become markup.

/**
 * Builds an HTML element. Among the attributes, `onclick` and the like are listeners, `style` is
 * an object of CSS properties, true is an attribute without a value, and false or null is none.
 * Children may be nested in arrays; false and null are left out.
 */
export function el(tag, attributes, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/** Builds an SVG element, as el does. */
export function svg(tag, attributes, ...children) {
  return build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** Replaces an element's children, which are given as to el. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(present));
  return element;
}

export const byId = (id) => document.getElementById(id);

const present = (value) => value !== false && value !== null && value !== undefined;

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (!present(value)) continue;
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    // The content security policy forbids the style attribute, but not the style object.
    else if (name === 'style') Object.entries(value).forEach(([property, v]) => element.style.setProperty(property, v));
    else element.setAttribute(name, value === true ? '' : value);
  }
  return fill(element, children);
}
