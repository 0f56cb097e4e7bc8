// The picture, its legend, and the key that the pointer or the keyboard has picked.
import { byId, el, fill, svg } from '/shared/dom.js';
import { drawBuckets } from './buckets.js';
import { drawPoints, drawShards } from './circle.js';
import { keyMark } from './shapes.js';

const LEGEND = { node: 'node', virtual: 'virtual node', shard: 'shard, assigned to a node', key: 'key', moved: 'key that moved' };
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, PageDown: 10, PageUp: -10 };
const REACH = 24;

const picture = byId('picture');
let drawing;
let picked;

export function showPicture(view) {
  const { points, shards, movement } = view.result;
  if (points.length) drawing = drawPoints(view);
  else drawing = shards.length ? drawShards(view) : drawBuckets(view);
  fill(byId('scene'), svg('g', null, drawing.marks), svg('g', { class: 'keys' }, drawing.spots.map((spot) => keyMark(spot, view.colourOf(spot.key.owner)))));
  const kinds = [...drawing.legend, 'key', movement && 'moved'].filter(Boolean);
  fill(byId('legend'), kinds.map((kind) => el('span', { 'data-kind': kind }, LEGEND[kind])));
  pick(drawing.spots.find(({ key }) => key.key === picked?.key.key));
}

/** Fades all but one node's marks, so that telling whose they are needs no colour. */
export function spotlight(id) {
  for (const mark of picture.querySelectorAll('[data-owner]')) mark.classList.toggle('faded', id !== undefined && mark.dataset.owner !== id);
}

function pick(spot) {
  picked = spot;
  if (!spot) {
    fill(byId('walk'));
    fill(byId('inspector'), el('span', { class: 'muted' }, 'Point at a key, or focus the picture and press the arrow keys, to see how it finds its node.'));
    return;
  }
  const { key, at: [cx, cy], size } = spot;
  const { marks, words } = drawing.explain(spot);
  fill(byId('walk'), marks, svg('circle', { class: 'picked', cx, cy, r: Math.max(size * 0.6, 3.5) }));
  fill(byId('inspector'), el('span', null,
    el('b', { class: 'mono' }, key.key), ` ${words} `, el('b', null, key.owner), '.',
    key.previousOwner !== '' && [' It moved from ', el('b', null, key.previousOwner), '.']));
}

// The nearest key counts, as a dot is too small a target for a finger.
function pickNearest({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(picture.getScreenCTM().inverse());
  const distance = ({ at }) => Math.hypot(at[0] - x, at[1] - y);
  const nearest = drawing.spots.reduce((a, b) => (distance(b) < distance(a) ? b : a));
  if (distance(nearest) <= REACH && nearest !== picked) pick(nearest);
}

picture.onpointermove = pickNearest;
picture.onpointerdown = pickNearest;
picture.onkeydown = (event) => {
  if (event.key === 'Escape') pick(undefined);
  const step = STEPS[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  const { spots } = drawing;
  pick(picked ? spots.at((spots.indexOf(picked) + step) % spots.length) : spots[0]);
};
