// The magnifier: a short run of positions, with each arc's node by name.
import { byId, el } from '../shared/dom.js';
import { feed } from './feed.js';
import { percent } from './format.js';
import { POSITIONS, arcsOf, turn } from './model.js';
import { patch } from './patch.js';
import { on, onAction, state, update } from './state.js';

const ARCS_AT_FIRST = 20;
const MOST_ARCS = 128;
const NARROWEST = 1n << 32n;
const USUAL_POINTS = 160;

let centre = 0n;
/** How many times the first width is doubled. */
let zoom = 0n;
let arcs = [];

const clamp = (value, least, most) => (value < least ? least : value > most ? most : value);

function width() {
  const { settings: { shards, vnodes = USUAL_POINTS }, nodeCount } = state.ring;
  return clamp(((POSITIONS * BigInt(ARCS_AT_FIRST)) / BigInt(shards ?? vnodes * Math.max(nodeCount, 1))) << zoom, NARROWEST, POSITIONS);
}

export function centreLens(position) {
  centre = position;
  const first = clamp(centre - width() / 2n, 0n, POSITIONS - width());
  update({ lens: { first, last: first + width() - 1n } });
}

onAction('pan', (direction) => centreLens((state.lens.first + state.lens.last) / 2n + (BigInt(direction) * width()) / 2n));
onAction('zoom', (direction) => {
  if (width() !== (direction > 0 ? POSITIONS : NARROWEST)) zoom += BigInt(direction);
  centreLens(centre);
});

const refresh = feed('layout', 50, (ring) => ring.hasRanges && state.lens && { ...state.lens, arcsOnly: true, maxArcs: MOST_ARCS }, (layout, error) => {
  // Indexes mean nothing in another version, whose arrival asks again.
  if (layout && layout.ring.digest !== state.ring.digest) return;
  arcs = layout ? arcsOf(layout.arcs, state.ring.nodes) : [];
  byId('lens-caption').textContent = arcs.length
    ? `${percent(arcs.at(-1).to - arcs[0].from)} of the circle${layout.sampled ? ', sampled' : ''}`
    : error ? 'unavailable' : 'this scheme has no ranges';
  show();
});

function show() {
  const across = (at) => (100 * (at - arcs[0].from)) / (arcs.at(-1).to - arcs[0].from);
  byId('lens').hidden = !arcs.length;
  patch(byId('lens'),
    arcs.map(({ from, to, first, last, node }) => el('span', {
      'data-node': node.id, title: `${node.id}: ${first} to ${last}`, class: state.lit !== null && state.lit !== node.id && 'dim',
      style: { left: `${across(from)}%`, right: `${100 - across(to)}%`, '--colour': node.colour },
    }, across(to) - across(from) > 2.4 && node.id)),
    arcs.length > 0 && state.position !== null && el('i', { title: 'The key', style: { left: `${across(turn(state.position))}%` } }));
}

on(['ring'], () => state.ring && centreLens(centre));
on(['position'], () => state.ring && state.position !== null && centreLens(BigInt(state.position)));
on(['lens'], refresh);
on(['lit', 'position'], show);
