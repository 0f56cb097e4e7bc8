// The live circle, and the node that is lit across the page.
import { byId, el } from '../shared/dom.js';
import { newCircle, pointedAt } from './circle.js';
import { feed } from './feed.js';
import { count, percent, plural } from './format.js';
import { centreLens } from './lens.js';
import { POSITIONS, spanOf, turn } from './model.js';
import { reveal } from './nodes.js';
import { patch } from './patch.js';
import { on, state, update } from './state.js';

const canvas = byId('circle');

/** The lit node's own arcs, which the ring's sample may have missed. */
let own = {};

const redraw = newCircle(canvas, () => {
  const { ring, lit, position, lens } = state;
  const node = ring?.byId.get(lit);
  const arcs = node && (own.id === lit && own.digest === ring.digest ? own.arcs : ring.arcs.filter((arc) => arc.node === node));
  return {
    ring,
    lit: node?.id,
    marks: arcs?.map((arc) => ({ ...arc, colour: node.colour })),
    position: position === null ? undefined : turn(position),
    lens: lens && spanOf(lens),
  };
});

const MOST_OWN_ARCS = 360;
const refreshOwn = feed('layout', 100, (ring) => ring.sampled && ring.byId.has(state.lit) && { nodeId: state.lit, arcsOnly: true, maxArcs: MOST_OWN_ARCS }, (layout) => {
  if (!layout?.arcs.length || layout.sampled) return;
  own = { id: state.ring.nodes[layout.arcs[0].nodeIndex]?.id, digest: layout.ring.digest, arcs: layout.arcs.map(spanOf) };
  redraw();
});

on(['ring', 'lit', 'position', 'lens'], redraw);
on(['ring', 'lit'], () => {
  const { ring, lit } = state;
  if (!ring) return;
  refreshOwn();
  byId('ring-caption').textContent = `Outside: shares. Inside: ${!ring.hasRanges ? 'a sample; no ranges here' : ring.sampled ? `${count(ring.arcs.length)} sampled positions` : 'every arc'}.`;
  const node = ring.byId.get(lit);
  const zones = ring.zones.filter((zone) => zone.name).length;
  const [title, ...lines] = node
    ? [node.id, node.address, `${percent(node.share)}, ideal ${percent(node.ideal)}`, [node.status, node.zone, node.rack].filter(Boolean).join(' · ')]
    : [ring.name, plural(ring.nodeCount, 'node') + (zones ? `, ${plural(zones, 'zone')}` : '')];
  patch(byId('centre'), el('strong', null, title), lines.map((line) => el('span', null, line)));
});

function light(event) {
  const id = event.target === canvas ? state.ring && pointedAt(canvas, state.ring, event).node?.id : event.target.closest('[data-node]')?.dataset.node;
  update({ lit: id ?? null });
}

document.addEventListener('pointermove', light);
document.addEventListener('focusin', light);
canvas.addEventListener('click', (event) => {
  const { node, turn: at } = pointedAt(canvas, state.ring, event);
  if (at !== undefined) centreLens(BigInt(Math.floor(at * Number(POSITIONS))));
  else if (node) reveal(node.id);
});
