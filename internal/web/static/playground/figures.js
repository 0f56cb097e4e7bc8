// The bars and numbers. Every figure is the coordinator's.
import { byId, el, fill } from '/shared/dom.js';
import { spotlight } from './picture.js';
import { mayLeave } from './state.js';

const percent = (fraction) => `${(fraction * 100).toFixed(1)}%`;

function bar(length, mark, colour) {
  return el('span', { class: 'bar marked', style: { '--fill': length, '--mark': mark, '--colour': colour } });
}

function spotlighting(id) {
  const [on, off] = [() => spotlight(id), () => spotlight(undefined)];
  return { onmouseenter: on, onfocusin: on, onmouseleave: off, onfocusout: off };
}

export function showLoad({ state, result, colourOf, options }, remove) {
  const loads = result.nodes.map(({ keys }) => keys);
  const [busiest, quietest, even] = [Math.max(...loads), Math.min(...loads), state.keys / loads.length];
  const scale = Math.max(busiest, 2 * even);
  const rows = byId('load');
  const focused = [...rows.children].findIndex((row) => row.contains(document.activeElement));
  fill(rows, result.nodes.map(({ id, keys }) => el('tr', spotlighting(id),
    el('th', { scope: 'row' }, el('span', { class: 'diamond', style: { '--colour': colourOf(id) } }), id),
    el('td', null, bar(keys / scale, even / scale, colourOf(id))),
    el('td', { class: 'number' }, keys),
    el('td', null, el('button', {
      class: 'quiet', 'aria-label': `Remove ${id}`, 'aria-disabled': String(!mayLeave(state, id, options)), onclick: () => remove(id),
    }, 'Remove')))));
  if (focused >= 0) (rows.children[focused] ?? rows.lastChild).querySelector('button').focus();

  byId('gap').textContent = percent(result.gap);
  fill(byId('gap-sum'), `= (${busiest} − ${quietest}) ÷ ${Number(even.toFixed(2))}`, el('br'), `With endless random keys: ${percent(result.shareGap)}`);
  const warnings = result.warnings.map((text) => `Note: ${text}.`).join(' ');
  Object.assign(byId('warnings'), { textContent: warnings, hidden: !warnings });
}

export function showMovement({ state, result: { movement } }) {
  if (!movement) {
    fill(byId('step'));
    fill(byId('movement'), el('p', { class: 'muted' }, 'None yet. Add or remove a node, and compare what moves with what ', el('code', null, 'hash mod N'), ' would move.'));
    return;
  }
  const { join, leave } = state.steps.at(-1);
  const figure = (id, label, share, colour) => el('div', null, el('strong', { id }, percent(share)), el('span', null, label), bar(share, movement.evenMoved, colour));
  fill(byId('step'), join === undefined ? `when ${leave} left` : `when ${join} joined`);
  fill(byId('movement'),
    el('div', { class: 'versus' },
      figure('moved', `with ${state.scheme}`, movement.moved, 'var(--accent)'),
      figure('modulo-moved', ['with ', el('code', null, 'hash mod N')], movement.moduloMoved, 'var(--edge)')),
    el('p', { class: 'muted' }, `The mark is at ${percent(movement.evenMoved)}, one node’s even share.`));
}
