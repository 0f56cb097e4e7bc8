// Hot keys and pins.
import { byId, el } from '../shared/dom.js';
import { count, plural, rate } from './format.js';
import { action, clipped, nodeName, note } from './parts.js';
import { patch } from './patch.js';
import { on, state } from './state.js';

const PINS_SHOWN = 8;

const keyButton = (key) => action('find', key, clipped(key), { class: 'quiet mono' });

// Only an admin is told the key itself.
const hotKey = ({ key, position, load, nodeId, readerIds }) => el('li', null,
  el('div', null, key ? keyButton(key) : `position ${position}`, readerIds.length > 0 && note(`+ ${plural(readerIds.length, 'reader')}`)), nodeId && nodeName(nodeId), rate(load));

const pin = ({ key, shard, position, nodeIds }) => el('li', null,
  key ? keyButton(key) : shard === undefined ? `position ${position}` : `shard ${shard}`, el('div', { class: 'row' }, nodeIds.map(nodeName)));

on(['ring', 'load'], () => {
  const { ring, load } = state;
  if (!ring) return;
  patch(byId('hot'),
    el('h2', null, 'Hot keys'),
    load?.keys.length ? el('ul', { class: 'list' }, load.keys.map(hotKey))
      : note(load ? 'No key stands out.' : 'No load reports. Once members report what they serve, the heaviest keys show here.'),
    Boolean(load?.resting) && note(`Resting: ${load.resting}`),
    el('h2', null, 'Pins'),
    ring.pins.length ? el('ul', { class: 'list' }, ring.pins.slice(0, PINS_SHOWN).map(pin)) : note('No key or shard is pinned.'),
    ring.pins.length > PINS_SHOWN && note(`And ${count(ring.pins.length - PINS_SHOWN)} more.`));
});
