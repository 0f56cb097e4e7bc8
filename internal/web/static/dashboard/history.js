// The ring's versions, and what each moved.
import { byId, el } from '../shared/dom.js';
import { coalesced } from './feed.js';
import { count, moment, percent } from './format.js';
import { action, note } from './parts.js';
import { patch } from './patch.js';
import { on, onAction, state } from './state.js';
import { entriesFrom } from './versions.js';

const PAGE = 5;

/** The version at which each page after the first starts. */
let starts = [];

const refresh = coalesced(250, async () => {
  const { ring, connection } = state;
  if (!ring || connection !== 'live') return;
  const { entries, more, error } = await entriesFrom(ring, starts.at(-1) ?? Number(ring.version), PAGE).catch((error) => ({ error }));
  if (ring.name !== state.ring?.name) return;
  if (error) return patch(byId('history'), note(`The history is unavailable: ${error.message}.`));
  patch(byId('history'),
    el('ol', { class: 'list' }, entries.map((commits) => (commits.length > 1 ? run(commits) : entry(commits[0])))),
    el('div', { class: 'number' },
      action('newer', null, 'Newer', { 'aria-disabled': String(!starts.length) }),
      action('older', more && entries.at(-1).at(-1).stamp.version - 1, 'Older', { 'aria-disabled': String(!more) })));
});

function run(commits) {
  const [{ stamp, time }] = commits;
  return el('li', null,
    el('span', { class: 'badge muted' }, `v${commits.at(-1).stamp.version}–${stamp.version}`),
    el('div', null, `${count(commits.length)} routine versions`, note(`steps of moves, or load balancing · ${moment(time)}`)));
}

function entry({ stamp: { version }, time, requests, plan }) {
  const [first, ...others] = requests;
  const moved = plan?.moved ? `moved ${percent(plan.moved)}` : 'moved nothing';
  return el('li', null,
    el('span', { class: 'badge muted' }, `v${version}`),
    el('div', null, first?.summary, others.length > 0 && `, and ${others.length} more`, note([moved, moment(time), first?.principal, first?.author].filter(Boolean).join(' · '))),
    BigInt(version) < BigInt(state.ring.version) && action('rollback', version, 'Roll back', { 'aria-label': `Roll back to version ${version}` }));
}

on(['name'], () => {
  starts = [];
  patch(byId('history'));
});
on(['ring', 'connection'], refresh);
onAction('older', (version) => {
  if (starts.at(-1) !== Number(version)) starts.push(Number(version));
  refresh();
});
onAction('newer', () => {
  starts.pop();
  refresh();
});
