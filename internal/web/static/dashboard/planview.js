// Shows what a change would do.
import { byId, el, fill } from '../shared/dom.js';
import { newCircle } from './circle.js';
import { count, percent, plural } from './format.js';
import { colourOf, spanOf } from './model.js';
import { facts, nodeName, note, notice } from './parts.js';
import { state } from './state.js';

const SHARES_SHOWN = 6;
const NO_NODE = '#888888';
const NO_RING = { arcs: [], zones: [] };

let scene = {};
const redraw = newCircle(byId('plan-circle'), () => scene);

/** Draws a dry run's result. remark says what the figures leave out. */
export function showPlan({ plan, changed, previousVersion }, remark) {
  const gainer = ({ from, to }) => to.find((id) => !from.includes(id)) ?? to[0];
  scene = { ring: state.ring ?? NO_RING, marks: plan.ranges.map((range) => ({ ...spanOf(range), colour: gainer(range) ? colourOf(gainer(range)) : NO_NODE })) };
  redraw();
  const about = plan.sampleSize ? '≈ ' : '';
  fill(byId('plan-centre'), el('strong', null, about + percent(plan.moved)), el('span', null, 'of the data moves'));

  const shares = plan.shares.toSorted((a, b) => Math.abs(b.after - b.before) - Math.abs(a.after - a.before));
  const cells = (tag, name, ...numbers) => el('tr', null, el(tag, null, name), numbers.map((text) => el(tag, { class: 'number' }, text)));
  fill(byId('plan-facts'),
    !changed && notice('good', 'The ring is already like this.'),
    changed && remark && el('p', null, remark),
    facts(['Against version', previousVersion], ['Data moved', about + percent(plan.moved)], ['Least possible', percent(plan.lowerBound)], ['New primaries', about + percent(plan.primariesMoved)]),
    shares.length > 0 && el('table', null,
      el('thead', null, cells('th', 'Share of', 'Before', 'After')),
      el('tbody', null, shares.slice(0, SHARES_SHOWN).map(({ id, before, after }) => cells('td', nodeName(id), percent(before), percent(after))))),
    shares.length > SHARES_SHOWN && note(`And ${plural(shares.length - SHARES_SHOWN, 'more node')}.`),
    plan.rangeCount > 0 && note(legend(plan)),
    plan.warnings.map((warning) => notice('warn', `Warning: ${warning}`)));
}

function legend({ ranges, rangeCount, sampleSize }) {
  const what = sampleSize ? `moving keys in a sample of ${count(sampleSize)}` : 'moving arcs';
  const which = ranges.length < rangeCount ? `only the first ${count(ranges.length)} of ${count(rangeCount)} ${what}, clockwise from 0` : `all ${what} (${count(rangeCount)})`;
  return `Highlighted: ${which}, in the new node’s colour and at least a pixel wide.`;
}
