// Shows what a change would do.
import { byId, el, fill } from '../shared/dom.js';
import { newCircle } from './circle.js';
import { count, percent, plural } from './format.js';
import { spanOf } from './model.js';
import { facts, nodeName, note, notice } from './parts.js';
import { state } from './state.js';

const SHARES_SHOWN = 6;
const SECTORS = 120;
const LOWEST_BAR = 0.08;
const NO_RING = { arcs: [], zones: [] };

let scene = {};
const redraw = newCircle(byId('plan-circle'), () => scene);

/** Draws a dry run's result. remark says what the figures leave out. */
export function showPlan({ plan, changed, previousVersion }, remark) {
  scene = { ring: state.ring ?? NO_RING, marks: bars(plan) };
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

/**
 * Sums the moving arcs by sector. Most are far thinner than a pixel, and drawn one by one a
 * hundredth of them would cover the circle.
 */
function bars({ ranges, sampleSize }) {
  const moving = new Array(SECTORS).fill(0);
  for (const range of ranges) {
    const span = spanOf(range);
    const from = Math.min(span.from * SECTORS, SECTORS - 1e-9);
    const to = from + Math.max(sampleSize ? 1 / sampleSize : span.to - span.from, 1e-12) * SECTORS;
    for (let i = Math.floor(from); i < Math.min(to, SECTORS); i++) moving[i] += Math.min(to, i + 1) - Math.max(from, i);
  }
  return moving.flatMap((part, i) => (part > 0 ? { from: (i + 0.12) / SECTORS, to: (i + 0.88) / SECTORS, height: Math.min(Math.max(part, LOWEST_BAR), 1) } : []));
}

function legend({ ranges, rangeCount, sampleSize }) {
  const what = sampleSize ? `moving keys in a sample of ${count(sampleSize)}` : 'moving arcs';
  const which = ranges.length < rangeCount ? `only the first ${count(ranges.length)} of ${count(rangeCount)} ${what}, clockwise from 0` : `the ${what} (${count(rangeCount)})`;
  return `The bars on the inner band show ${which}. The taller a bar, the more of its sector changes nodes.`;
}
