// The ring's versions, and what each moved.
import { byId, el } from '../shared/dom.js';
import { feed } from './feed.js';
import { moment, percent } from './format.js';
import { action, note } from './parts.js';
import { patch } from './patch.js';
import { on, onAction, state } from './state.js';

const PAGE = 5;

/** The version below which each page after the first starts. */
let starts = [];

const refresh = feed('history', 250, () => state.connection === 'live' && { limit: PAGE, beforeVersion: starts.at(-1) }, (history, error) => {
  if (error) patch(byId('history'), note(`The history is unavailable: ${error.message}.`));
  if (!history) return;
  const earliest = history.commits.at(-1)?.stamp.version ?? '0';
  patch(byId('history'),
    el('ol', { class: 'list' }, history.commits.map(entry)),
    el('div', { class: 'number' },
      action('newer', null, 'Newer', { 'aria-disabled': String(!starts.length) }),
      action('older', earliest, 'Older', { 'aria-disabled': String(BigInt(earliest) <= BigInt(history.oldestVersion)) })));
});

function entry({ stamp: { version }, time, requests, plan }) {
  const [first, ...others] = requests;
  const moved = plan?.moved ? `moved ${percent(plan.moved)}` : 'moved nothing';
  return el('li', null,
    el('span', { class: 'badge muted' }, `v${version}`),
    el('div', null, first?.summary, others.length > 0 && `, and ${others.length} more`, note([moved, moment(time), first?.author].filter(Boolean).join(' · '))),
    BigInt(version) < BigInt(state.ring.version) && action('rollback', version, 'Roll back', { 'aria-label': `Roll back to version ${version}` }));
}

on(['name'], () => {
  starts = [];
  patch(byId('history'));
});
on(['ring', 'connection'], refresh);
onAction('older', (version) => {
  if (starts.at(-1) !== version) starts.push(version);
  refresh();
});
onAction('newer', () => {
  starts.pop();
  refresh();
});
