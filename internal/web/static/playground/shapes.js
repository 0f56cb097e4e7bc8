// Geometry and marks. A turn runs clockwise from 0 at the top to 1.
import { svg } from '/shared/dom.js';

export const turnOf = (position) => Number(position) / 2 ** 64;

export function polar(turn, radius) {
  const angle = 2 * Math.PI * turn;
  return [radius * Math.sin(angle), -radius * Math.cos(angle)];
}

/** Path data for a clockwise arc. It comes in halves, as one SVG arc cannot close a circle. */
export function arc(from, to, radius) {
  const upTo = (turn) => `A${radius} ${radius} 0 0 1 ${polar(turn, radius)}`;
  return `M${polar(from, radius)}${upTo((from + to) / 2)}${upTo(to)}`;
}

export const diamond = ([x, y], size) => `M${x} ${y - size}l${size} ${size} ${-size} ${size} ${-size} ${-size}z`;

export const text = ([x, y], className, content) => svg('text', { x, y, class: className }, content);

/** A node's id, cut to fit a mark. */
export const initial = (at, id, className = 'initial') => text(at, className, [...id].length > 3 ? `${[...id].slice(0, 2).join('')}…` : id);

export function nodeMark(at, id, colour) {
  return svg('g', { class: 'node', 'data-owner': id }, svg('title', null, id), svg('path', { d: diamond(at, 21), fill: colour }), initial(at, id));
}

export function keyMark({ key, at: [cx, cy], size }, colour) {
  return [
    svg('circle', { class: 'key', 'data-key': key.key, 'data-owner': key.owner, cx, cy, r: size, fill: colour }),
    key.previousOwner !== '' && svg('circle', { class: 'moved', 'data-key': key.key, cx, cy, r: size * 1.55, 'stroke-width': size * 0.3 }),
  ];
}
