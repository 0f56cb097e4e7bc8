// Draws a ring on a canvas: positions on the inner band, shares by zone on the outer.
import { colourAt } from '../shared/colour.js';
import { percent, plural } from './format.js';
import { isUp } from './model.js';

// Radii, as parts of half the canvas.
const POSITION_BAND = [0.47, 0.66];
const SHARE_BAND = [0.73, 0.86];
const SHARE_LABEL = 0.795;
const ZONE_LINE = [0.885, 0.893];
const ZONE_LABEL = 0.94;
const DIMMED = 0.14;
const INK_ON_COLOUR = '#0b0f17';

const angle = (turn) => (turn - 0.25) * 2 * Math.PI;

/**
 * scene gives what to draw: ring, and optionally lit (the id to leave bright), marks (arcs drawn
 * over a dimmed band of positions, to a height from 0 to 1), position and lens (in turns).
 */
export function newCircle(canvas, scene) {
  let frame = 0;
  const redraw = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => canvas.clientWidth && scene().ring && draw(new Pen(canvas), scene()));
  };
  new ResizeObserver(redraw).observe(canvas);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', redraw);
  return redraw;
}

/** Tells what is under the pointer: a node, and on the band of positions the turn. */
export function pointedAt(canvas, ring, { offsetX, offsetY }) {
  const half = canvas.clientWidth / 2;
  const [x, y] = [offsetX / half - 1, offsetY / half - 1];
  const turn = (Math.atan2(y, x) / (2 * Math.PI) + 1.25) % 1;
  const on = ([inner, outer]) => Math.hypot(x, y) >= inner && Math.hypot(x, y) <= outer;
  const nodeIn = (arcs) => arcs.find((arc) => arc.to >= turn)?.node;
  if (on(POSITION_BAND)) return { node: nodeIn(ring.arcs), turn };
  return on(SHARE_BAND) ? { node: nodeIn(ring.zones.flatMap((zone) => zone.slices)) } : {};
}

function draw(pen, { ring, lit, marks, position, lens }) {
  for (const { from, to, node } of ring.arcs) pen.band(POSITION_BAND, from, to, node.colour, marks || !isUp(node) ? DIMMED : 1);
  const [floor, ceiling] = POSITION_BAND;
  for (const { from, to, colour = pen.ink, height = 1 } of marks ?? []) pen.band([floor, floor + (ceiling - floor) * height], from, to, colour, 1, 2);

  for (const [i, zone] of ring.zones.entries()) {
    const gap = ring.zones.length > 1 ? Math.min(0.004, (zone.to - zone.from) / 4) : 0;
    if (pen.pixels(SHARE_BAND[1], zone.to - zone.from) < 2 * zone.slices.length) drawCrowd(pen, zone, gap, colourAt(i), lit);
    else for (const slice of zone.slices) drawShare(pen, slice, lit);
    if (!zone.name && ring.zones.length === 1) continue;
    pen.band(ZONE_LINE, zone.from + gap, zone.to - gap, pen.ink, 0.3);
    const name = zone.name || 'no zone';
    pen.label(ZONE_LABEL, zone, [`${name}  ${percent(zone.to - zone.from)}`, name], pen.ink);
  }

  pen.band([0.43, POSITION_BAND[0]], 0, 0, pen.ink, 0.6, 1);
  pen.label(0.4, { from: -0.1, to: 0.1 }, ['0'], pen.ink, 0.6);
  if (lens) pen.band([0.67, 0.7], lens.from, lens.to, pen.ink, 0.6, 6);
  if (position !== undefined) {
    pen.band([0.44, 0.69], position, position, pen.ink, 1, 2.5);
    pen.dot(0.44, position);
  }
}

/** Slices this thin would blend into grey, so the zone is one band, notched where a node is out. */
function drawCrowd(pen, zone, gap, colour, lit) {
  pen.band(SHARE_BAND, zone.from + gap, zone.to - gap, colour, lit ? DIMMED * 2 : 1);
  for (const { from, to, node } of zone.slices) {
    if (node.id === lit) pen.band(SHARE_BAND, from, to, pen.ink, 1, 2);
    else if (!isUp(node)) pen.band([SHARE_BAND[0] - 0.02, SHARE_BAND[0] + 0.02], from, to, pen.ink, 1, 1);
  }
  pen.label(SHARE_LABEL, zone, [plural(zone.slices.length, 'node')], lit ? pen.ink : INK_ON_COLOUR);
}

function drawShare(pen, slice, lit) {
  const { from, to, node } = slice;
  const pixels = pen.pixels(SHARE_BAND[1], to - from);
  const gap = pixels > 6 ? ((to - from) / pixels) * Math.min(1.5, pixels / 20) : 0;
  const chosen = node.id === lit;
  const bright = chosen || !lit;
  // A node that is out of lookups is a thin rim, so that its shape tells as well as its colour.
  const radii = isUp(node) ? SHARE_BAND : [SHARE_BAND[1] - 0.02, SHARE_BAND[1]];
  if (to > from) pen.band(radii, from + gap, to - gap, node.colour, bright ? 1 : DIMMED * 2, chosen ? 2 : 0);
  if (pixels < 24) return;
  const names = isUp(node) ? [node.id] : [`${node.id} (${node.status})`, node.id];
  pen.label(SHARE_LABEL, slice, names, isUp(node) && bright ? INK_ON_COLOUR : pen.ink);
}

/** Draws in turns and radii, on a cleared canvas with the screen's own resolution. */
class Pen {
  constructor(canvas) {
    const { color, fontFamily } = getComputedStyle(canvas);
    this.ink = color;
    this.half = canvas.clientWidth / 2;
    // Drawing at twice the size hides the seams between thin arcs.
    const scale = Math.max(devicePixelRatio, 2);
    canvas.width = canvas.height = Math.round(canvas.clientWidth * scale);
    this.context = Object.assign(canvas.getContext('2d'), { font: `600 ${this.half < 200 ? 10 : 12}px ${fontFamily}`, textAlign: 'center', textBaseline: 'middle' });
    this.context.setTransform(scale, 0, 0, scale, canvas.width / 2, canvas.height / 2);
  }

  pixels(radius, turns) {
    return turns * 2 * Math.PI * radius * this.half;
  }

  /** An arc narrower than leastPixels is widened to that. */
  band([inner, outer], from, to, colour, alpha, leastPixels = 0) {
    const context = Object.assign(this.context, { strokeStyle: colour, globalAlpha: alpha, lineWidth: (outer - inner) * this.half });
    const widen = Math.max(leastPixels / this.pixels(outer, 1) - (to - from), 0.25 / this.pixels(outer, 1)) / 2;
    context.beginPath();
    context.arc(0, 0, ((inner + outer) / 2) * this.half, angle(from - widen), angle(to + widen));
    context.stroke();
  }

  dot(radius, turn) {
    const context = Object.assign(this.context, { fillStyle: this.ink, globalAlpha: 1 });
    context.beginPath();
    context.arc(Math.cos(angle(turn)) * radius * this.half, Math.sin(angle(turn)) * radius * this.half, 5, 0, 2 * Math.PI);
    context.fill();
  }

  /** Writes the first of texts that fits along the arc, upright on the lower half too. */
  label(radius, { from, to }, texts, colour, alpha = 1) {
    const context = Object.assign(this.context, { fillStyle: colour, globalAlpha: alpha });
    const width = (text) => context.measureText(text).width;
    const text = texts.find((candidate) => width(candidate) + 10 < this.pixels(radius, to - from));
    if (!text) return;
    const middle = (from + to) / 2;
    const side = middle > 0.25 && middle < 0.75 ? -1 : 1;
    let along = -width(text) / 2;
    for (const { segment } of letters.segment(text)) {
      context.save();
      context.rotate(middle * 2 * Math.PI + (side * (along + width(segment) / 2)) / (radius * this.half));
      context.translate(0, -radius * this.half);
      context.scale(side, side);
      context.fillText(segment, 0, 0);
      context.restore();
      along += width(segment);
    }
  }
}

const letters = new Intl.Segmenter();
