// What the page knows. Feeds and controls update it, and views follow the parts that they show.

export const state = {
  /** The chosen ring's name, and all names, which are null until they are known. */
  name: new URLSearchParams(location.search).get('ring'),
  names: null,
  /** "connecting", "live", "stale", "disconnected" or "denied", and why. */
  connection: 'connecting',
  trouble: '',
  /** One version, as model.js makes it. */
  ring: null,
  load: null,
  /** The looked-up key's position, and the magnifier's range. */
  position: null,
  lens: null,
  /** The id of the node under the pointer or the focus. */
  lit: null,
  /** What the last change did. */
  outcome: '',
};

const followers = [];

/** Calls follow whenever one of the named parts changes. */
export function on(parts, follow) {
  followers.push({ parts, follow });
}

export function update(changes) {
  const changed = Object.keys(changes).filter((part) => state[part] !== changes[part]);
  Object.assign(state, changes);
  for (const { parts, follow } of followers) {
    if (parts.some((part) => changed.includes(part))) follow();
  }
}

export const ringPath = (call, name = state.name) => `/v1/rings/${encodeURIComponent(name)}/${call}`;

/** Handles clicks on whatever has this data-action, and passes its data-value. */
export function onAction(action, handle) {
  document.addEventListener('click', ({ target }) => {
    const control = target.closest(`[data-action="${action}"]`);
    if (control && control.ariaDisabled !== 'true') handle(control.dataset.value);
  });
}
