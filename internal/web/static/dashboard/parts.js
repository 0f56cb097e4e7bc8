// Small pieces that several views show.
import { el } from '../shared/dom.js';
import { colourOf } from './model.js';

export const clipped = (text) => el('span', { class: 'clip', title: text }, text);

export const nodeName = (id) => el('span', { class: 'node', 'data-node': id }, el('span', { class: 'swatch', style: { '--colour': colourOf(id) } }), clipped(id));

export const note = (...text) => el('p', { class: 'muted small' }, text);

/** tone is "good", "warn" or "bad". */
export const notice = (tone, ...text) => el('p', { class: `notice ${tone}` }, text);

export const action = (name, value, text, attributes) => el('button', { class: 'quiet', 'data-action': name, 'data-value': value, ...attributes }, text);

/** A list of [name, value] pairs; false stands for none. */
export const facts = (...pairs) => el('dl', { class: 'facts' }, pairs.filter(Boolean).map(([name, value]) => [el('dt', null, name), el('dd', null, value)]));

/** fill and mark run from 0 to 1. */
export function bar(fill, mark, colour = 'var(--accent)') {
  return el('span', { class: mark === null ? 'bar' : 'bar marked', style: { '--fill': Math.min(fill, 1), '--mark': mark ?? 0, '--colour': colour } });
}
