// The table of nodes: filtered, sorted, and drawn one page at a time.
import { byId, el } from '../shared/dom.js';
import { count, percent, rate, ratio } from './format.js';
import { isUp } from './model.js';
import { action, bar, clipped, nodeName } from './parts.js';
import { patch } from './patch.js';
import { on, onAction, state } from './state.js';

const PAGE = 12;
/** Where a bar has its mark for the ideal, leaving room to show one and a half times that. */
const IDEAL_AT = 2 / 3;

const collator = new Intl.Collator('en', { numeric: true });
const loadOf = (node) => state.load?.byId.get(node.id);
const byText = (text) => (a, b) => collator.compare(text(a), text(b));
const byNumber = (number) => (a, b) => number(a) - number(b);

const meter = (node, times, text, title) => el('span', { class: 'meter', title }, bar(times * IDEAL_AT, IDEAL_AT, node.colour), text);

function loadCell(node) {
  const load = loadOf(node);
  return load ? meter(node, load.ratio, ratio(load.ratio), `Load: ${rate(load.load)}`) : el('span', { class: 'muted' }, 'no report');
}

function stateCell(node) {
  const [tone, sign] = isUp(node) ? ['good', '●'] : node.state === 'NODE_STATE_DRAINED' ? ['warn', '◐'] : ['bad', '✕'];
  return el('span', { class: `badge ${tone}` }, el('span', { 'aria-hidden': 'true' }, `${sign} `), node.status);
}

const place = (node) => [node.zone, node.rack].filter(Boolean).join(' / ');

// Numbers sort with the greatest first.
const COLUMNS = {
  Node: { compare: byText((node) => node.id), cell: (node) => nodeName(node.id) },
  State: { compare: byText((node) => node.status), cell: stateCell },
  Zone: { compare: byText(place), cell: (node) => clipped(place(node) || '–') },
  Weight: { compare: byNumber((node) => node.weight), falls: true, cell: (node) => count(node.weight) },
  Share: {
    compare: byNumber((node) => node.share), falls: true,
    cell: (node) => meter(node, node.ideal ? node.share / node.ideal : 0, percent(node.share), `Ideal share: ${percent(node.ideal)}`),
  },
  Load: { compare: byNumber((node) => loadOf(node)?.ratio ?? -1), falls: true, cell: loadCell },
};

let sort = { column: 'Node', falls: false };
let page = 0;
let listed = [];

function list() {
  if (!state.ring) return;
  const words = byId('filter').value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (node) => {
    const text = [node.id, node.address, node.zone, node.rack, node.status].join(' ').toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const { compare } = COLUMNS[sort.column];
  listed = state.ring.nodes.filter(matches).sort(sort.falls ? (a, b) => compare(b, a) : compare);
  show();
}

function show() {
  const lastPage = Math.max(Math.ceil(listed.length / PAGE) - 1, 0);
  page = Math.min(page, lastPage);
  const shown = listed.slice(page * PAGE, (page + 1) * PAGE);
  const columns = Object.keys(COLUMNS).filter((name) => name !== 'Load' || state.load);
  patch(byId('nodes'),
    el('thead', null, el('tr', null, columns.map(heading), el('th', null, el('span', { class: 'visually-hidden' }, 'Actions')))),
    el('tbody', null, shown.map((node) => row(node, columns))));
  patch(byId('pager'),
    el('span', { class: 'muted' }, shown.length ? 'A bar’s mark is the node’s ideal.' : 'No node matches the filter.'),
    lastPage > 0 && [
      el('span', { class: 'push' }, `${count(page * PAGE + 1)}–${count(page * PAGE + shown.length)} of ${count(listed.length)}`),
      action('page', -1, 'Previous', { 'aria-disabled': String(page === 0) }),
      action('page', 1, 'Next', { 'aria-disabled': String(page === lastPage) }),
    ]);
}

function heading(name) {
  const sorted = name === sort.column;
  return el('th', { scope: 'col', 'aria-sort': sorted && (sort.falls ? 'descending' : 'ascending') },
    action('sort', name, [name, sorted && el('span', { 'aria-hidden': 'true' }, sort.falls ? ' ↓' : ' ↑')]));
}

function row(node, columns) {
  const [first, ...rest] = columns.map((name) => COLUMNS[name].cell(node));
  const button = (name, text) => action(name, node.id, text, { 'aria-label': `${text} ${node.id}` });
  return el('tr', { 'data-node': node.id, class: node.id === state.lit && 'lit' },
    el('th', { scope: 'row' }, first),
    rest.map((cell) => el('td', null, cell)),
    el('td', { class: 'number' }, button('drain', node.state === 'NODE_STATE_DRAINED' ? 'Undrain' : 'Drain'), button('reweight', 'Reweight'), button('remove', 'Remove')));
}

/** Turns to a node's row and gives it the focus. */
export function reveal(id) {
  byId('filter').value = '';
  list();
  page = Math.floor(listed.findIndex((node) => node.id === id) / PAGE);
  show();
  byId('nodes').querySelector(`tr[data-node="${CSS.escape(id)}"] button`).focus();
}

function listFromStart() {
  page = 0;
  list();
}

on(['ring', 'load'], list);
on(['lit'], show);
byId('filter').addEventListener('input', listFromStart);
onAction('sort', (column) => {
  sort = { column, falls: column === sort.column ? !sort.falls : Boolean(COLUMNS[column].falls) };
  listFromStart();
});
onAction('page', (step) => {
  page += Number(step);
  show();
});
