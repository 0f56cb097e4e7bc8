// The key box: where a key lies, and which nodes serve it.
import { byId, el } from '../shared/dom.js';
import { feed } from './feed.js';
import { facts, nodeName, note, notice } from './parts.js';
import { patch } from './patch.js';
import { on, onAction, update } from './state.js';

const input = byId('key');

const names = (nodes) => nodes.map((node) => nodeName(node.id));

const refresh = feed('lookup', 50, (ring) => ring.nodeCount > 0 && input.value && { key: input.value, standIns: true }, (answer, error) => {
  update({ position: answer?.position ?? null });
  patch(byId('answer'), answer ? describe(answer) : error ? notice('bad', error.message) : note('Type a key to see its position and its nodes.'));
});

function describe({ position, shard, nodes, passedOver, standIns, readers, pinned }) {
  return facts(
    ['Position', el('span', { class: 'mono' }, position)],
    shard !== undefined && ['Shard', el('span', { class: 'mono' }, shard)],
    ['Served by', nodes.length ? names(nodes) : 'no node that is up'],
    passedOver.length && ['Passed over', names(passedOver)],
    standIns.length && ['Stand-ins', standIns.map(({ node, forId }) => el('span', null, nodeName(node.id), ' for ', forId))],
    readers.length && ['Extra readers', names(readers)],
    pinned && ['Pinned', 'yes']);
}

on(['ring'], refresh);
input.addEventListener('input', refresh);
onAction('find', (key) => {
  input.value = key;
  input.focus();
  refresh();
});
