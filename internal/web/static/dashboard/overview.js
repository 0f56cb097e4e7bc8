// The ring picker, the connection, notices, the headline figures and the empty states.
import { byId, el } from '../shared/dom.js';
import { count, plural, rate, ratio } from './format.js';
import { follow } from './live.js';
import { action, notice } from './parts.js';
import { patch } from './patch.js';
import { on, onAction, state, update } from './state.js';

const BADGES = {
  connecting: ['muted', '○ Connecting'], live: ['good', '● Live'], stale: ['warn', '▲ Stale'], disconnected: ['bad', '✕ Disconnected'], denied: ['bad', '⊘ Denied'],
};

function choose(name) {
  update({ name, ring: null, load: null, lit: null, outcome: '', connection: 'connecting' });
  follow();
}

byId('rings').addEventListener('change', ({ target }) => {
  history.pushState(null, '', `?${new URLSearchParams({ ring: target.value })}`);
  choose(target.value);
});
addEventListener('popstate', () => choose(new URLSearchParams(location.search).get('ring')));

onAction('dismiss', () => update({ outcome: '' }));

on(['names', 'name'], () => {
  if (!state.name) return;
  patch(byId('rings'), [...new Set([...state.names ?? [], state.name])].map((name) => el('option', { value: name }, name)));
  if (byId('rings').value !== state.name) byId('rings').value = state.name;
  document.title = `${state.name} · Ringward`;
});

on(['connection', 'trouble', 'ring', 'load', 'outcome'], () => {
  const { connection, trouble, ring, load, outcome } = state;
  const [tone, text] = BADGES[connection];
  patch(byId('connection'), el('span', { class: `badge ${tone}` }, text));
  document.body.classList.toggle('outdated', connection === 'stale' || connection === 'disconnected');
  const shown = ring ? `Version ${ring.version} is shown, and there may be a later one.` : '';
  patch(byId('notices'),
    connection === 'disconnected' && notice('bad', `Disconnected: ${trouble}. Trying again. ${shown}`),
    connection === 'denied' && notice('bad', `Not allowed: ${trouble}.`),
    connection === 'stale' && notice('warn', `Stale: the coordinator has lost touch with its store, and refuses changes. ${shown}`),
    outcome !== '' && notice('good', outcome, ' ', action('dismiss', null, 'Dismiss')),
    [...ring?.warnings ?? [], ...load?.warnings ?? []].map((warning) => notice('warn', `Warning: ${warning}`)));
});

on(['ring', 'names', 'name', 'connection'], () => {
  const { ring, names, name } = state;
  const missing = names !== null && name !== null && !names.includes(name) && !ring && state.connection !== 'denied';
  byId('figures').hidden = !ring;
  byId('panels').hidden = !ring?.nodeCount;
  byId('empty').hidden = !missing && ring?.nodeCount !== 0;
  if (byId('empty').hidden) return;
  // Only "default" springs from its first node.
  const canAdd = !missing || name === 'default';
  patch(byId('empty'),
    el('img', { src: '/favicon.svg', alt: '', width: 64, height: 64 }),
    el('h2', null, !missing ? `Ring “${name}” has no nodes` : names.length ? `There is no ring “${name}”` : 'There are no rings yet'),
    el('p', { class: 'muted' }, canAdd ? 'The first node takes every key. Later ones each take their share.' : ['Choose another above, or make it with ', el('code', null, 'coordinator ring create'), '.']),
    canAdd && el('button', { class: 'primary', 'data-action': 'add' }, 'Add the first node'));
});

const figure = (name, value, detail) => el('div', { class: 'card' },
  el('dt', null, name), el('dd', null, el('strong', { id: `figure-${name.toLowerCase()}` }, value), el('span', { class: 'muted small' }, detail)));

on(['ring', 'load'], () => {
  const { ring, load } = state;
  if (!ring) return;
  const { scheme, replicas = 1, shards, hash } = ring.settings;
  const out = [ring.downCount && `${count(ring.downCount)} down`, ring.drainedCount && `${count(ring.drainedCount)} drained`].filter(Boolean);
  patch(byId('figures'),
    figure('Nodes', count(ring.nodeCount), out.join(', ') || (ring.nodeCount ? 'all up' : 'none yet')),
    figure('Imbalance', ring.nodeCount ? `${ring.imbalance.toFixed(3)}×` : '–', 'worst share ÷ its ideal'),
    figure('Load', load ? rate(load.total) : '–', load ? `busiest node at ${ratio(load.imbalance)}` : 'no load reports'),
    figure('Scheme', scheme, `${plural(replicas, 'replica')}, ${shards ? plural(shards, 'shard') : hash}`),
    figure('Version', ring.version, el('span', { class: 'mono' }, ring.digest)));
});
