// Moves in progress, on a ring with handoff.
import { byId, el } from '../shared/dom.js';
import { feed } from './feed.js';
import { count, duration, enumText, plural } from './format.js';
import { bar, nodeName, note } from './parts.js';
import { patch } from './patch.js';
import { on, state } from './state.js';

const STEPS_SHOWN = 5;

/** When the page first saw this run of moves, and the count then. A ring keeps no times. */
let start = null;
let steps = [];

const isStuck = (step) => step.blocked || step.problem !== '';

const refresh = feed('moves', 1000, (ring) => ring.progress?.stepsPending > 0 && state.connection === 'live' && {}, (answer) => {
  steps = (answer?.steps ?? []).sort((a, b) => isStuck(b) - isStuck(a)).slice(0, STEPS_SHOWN);
  show();
});

function show() {
  const progress = state.ring?.progress;
  byId('moves').hidden = !progress;
  if (!progress?.movesLeft) start = null;
  if (!progress) return;
  const { movesLeft, movesDone, stepsPending, stepsStuck } = progress;
  if (movesLeft) start ??= { at: performance.now(), done: BigInt(movesDone) };
  const done = start ? Number(BigInt(movesDone) - start.done) : 0;
  patch(byId('moves'),
    el('div', { class: 'row' }, el('h2', null, 'Moves'), el('span', { class: 'push' }, movesLeft ? `${plural(movesLeft, 'move')} left, ${outlook(progress, done)}` : 'No move is left.')),
    movesLeft > 0 && bar(done / (done + movesLeft), null),
    stepsPending > 0 && [note(`${plural(stepsPending, 'step')} pending, ${count(stepsStuck)} stuck.`), el('ul', { class: 'list' }, steps.map(stepLine))]);
}

function outlook({ movesLeft, frozen }, done) {
  if (frozen) return 'frozen after a restore';
  if (state.ring.settings.movesPaused) return 'paused';
  return done > 0 ? `about ${duration((((performance.now() - start.at) / 1000) * movesLeft) / done)} to go` : 'time unknown until one finishes';
}

const stepLine = (step) => el('li', null,
  nodeName(step.nodeId),
  el('div', null, `${enumText(step.step, 'STEP_')} shard ${step.shard}`, isStuck(step) && el('span', { class: 'bad' }, ` stuck: ${step.problem || 'blocked'}`)));

on(['name'], () => (start = null));
on(['ring'], show);
on(['ring', 'connection'], refresh);
// While nothing finishes, the estimate must grow.
setInterval(show, 1000);
