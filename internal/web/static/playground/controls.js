// The menus, sliders and buttons.
import { byId, el, fill } from '/shared/dom.js';
import { COUNTS, DEFAULTS, mayJoin, presentNodes, schemeOf, withNewNode, withScheme } from './state.js';

const option = (name) => el('option', { value: name }, name);

/** go takes a function from the present state to the next. */
export function bindControls(options, go) {
  const group = (label, schemes) => el('optgroup', { label }, schemes.map(({ name }) => option(name)));
  const general = ({ hashes }) => hashes.includes(DEFAULTS.hash);
  fill(byId('scheme'),
    group('For any use', options.schemes.filter(general)),
    group('To match other software', options.schemes.filter((scheme) => !general(scheme))));
  byId('scheme').onchange = ({ target }) => go((state) => withScheme(state, target.value, options));
  byId('hash').onchange = ({ target }) => go((state) => ({ ...state, hash: target.value }));
  for (const name of COUNTS) {
    const slider = byId(name);
    const edit = (state) => (state[name] === slider.valueAsNumber ? state : { ...state, [name]: slider.valueAsNumber });
    slider.max = options.limits[name];
    slider.oninput = () => go(edit, { dragging: true });
    slider.onchange = () => go(edit);
  }
  byId('add').onclick = () => go((state) => (mayJoin(state, options) ? withNewNode(state) : state));
  byId('reset').onclick = () => go(() => DEFAULTS);
}

export function showControls(state, options) {
  const scheme = schemeOf(state, options);
  byId('scheme').value = state.scheme;
  byId('summary').textContent = `${scheme.name}: ${scheme.summary}.${scheme.hashes.length === 1 ? ' It has only this hash.' : ''}`;
  Object.assign(fill(byId('hash'), scheme.hashes.map(option)), { value: state.hash, disabled: scheme.hashes.length === 1 });
  const taken = { keys: true, vnodes: scheme.takesVnodes, shards: scheme.takesShards };
  for (const name of COUNTS) {
    const label = byId(name).parentElement;
    byId(name).value = state[name];
    label.querySelector('b').textContent = state[name];
    label.hidden = !taken[name];
  }
  byId('add').ariaDisabled = String(!mayJoin(state, options));
  const text = restriction(state, scheme, options.limits);
  Object.assign(byId('restriction'), { textContent: text, hidden: !text });
}

function restriction(state, scheme, limits) {
  if (state.steps.length >= limits.steps) return `The playground remembers ${limits.steps} changes. Go back, or start again.`;
  if (presentNodes(state).length >= limits.nodes) return `The playground holds ${limits.nodes} nodes.`;
  return scheme.onlyLastLeaves ? `Under ${scheme.name}, only the last node may leave.` : '';
}
