// The dialog through which every change goes: fields, a dry run, then that exact change.
import { ApiError, post } from '../shared/api.js';
import { byId, el, fill } from '../shared/dom.js';
import { percent } from './format.js';
import { notice } from './parts.js';
import { showPlan } from './planview.js';
import { ringPath, state, update } from './state.js';

const RANGES = 32_768;
const PATIENCE_MS = 60_000;
/** The gRPC codes that leave a change in doubt: cancelled, unknown, out of time, internal and unavailable. */
const DOUBTFUL = [1, 2, 4, 13, 14];

const dialog = byId('change');
const form = byId('change-form');
const proceed = byId('proceed');

/** The open change. One that is no longer this must leave the dialog alone. */
let current = null;
/** What the main button does; null during a call. */
let next = null;

/**
 * Opens the dialog. change has a title, the call to post, its fields as [label, attributes of the
 * input], body to make the request of their values, and optionally a remark.
 */
export function propose(change) {
  const fields = change.fields ?? [];
  current = { ...change, ring: state.name };
  update({ outcome: '' });
  byId('change-title').textContent = change.title;
  fill(byId('fields'), fields.map(([label, attributes]) => el('label', null, label, el('input', { autocomplete: 'off', ...attributes }))));
  ask(current);
  dialog.showModal();
  if (!fields.length) return plan(current, false);
  form.querySelector('input').focus();
  form.querySelector('input').select();
}

function ask(change, problem) {
  byId('fields').hidden = false;
  byId('plan').hidden = true;
  offer('Show plan', () => plan(change, false), { problem });
}

function offer(text, step, { problem, danger } = {}) {
  next = step;
  Object.assign(proceed, { textContent: text, className: danger ? 'danger' : 'primary', ariaDisabled: String(!step) });
  fill(byId('change-problem'), problem && notice('bad', problem));
  // A second press of Enter must not take a step that nobody has read about.
  if (danger) byId('change-title').focus();
}

const explain = ({ reason, message }) => (reason === 'REASON_FORBIDDEN' ? `Not allowed: ${message}` : message);

function send(change, request, options) {
  return post(ringPath(change.call, change.ring), { ...request, options: { author: 'dashboard', ...options } }, AbortSignal.timeout(PATIENCE_MS));
}

async function plan(change, force) {
  const request = change.body(Object.fromEntries(new FormData(form)));
  offer('Planning…', null);
  const { result, error } = await send(change, request, { dryRun: true, force, maxRanges: RANGES }).catch((error) => ({ error }));
  if (change !== current) return;
  if (error?.reason === 'REASON_NEEDS_FORCE' && !force) return offer('Plan with force', () => plan(change, true), { problem: error.message, danger: true });
  if (error) return ask(change, explain(error));

  byId('fields').hidden = true;
  byId('plan').hidden = false;
  showPlan(result, change.remark);
  if (change.describe) byId('change-title').textContent = change.describe(request);
  const options = { force, expectedVersion: result.previousVersion, expectedDigest: result.previousDigest, requestId: newRequestId() };
  offer(force ? 'Confirm with force' : 'Confirm', result.changed ? () => commit(change, request, options) : null, { danger: force });
  byId('change-title').focus();
}

async function commit(change, request, options) {
  const title = byId('change-title').textContent;
  offer('Committing…', null);
  const { result, error } = await send(change, request, options).catch((error) => ({ error }));
  if (result) update({ outcome: `Done: ${title}. Ring “${result.ring}” is at version ${result.stamp.version}; data moved: ${percent(result.plan?.moved ?? 0)}.` });
  if (change !== current) return;
  if (result) return dialog.close();
  if (error.reason === 'REASON_VERSION_MISMATCH') {
    return offer('Plan again', () => plan(change, false), { problem: `The ring has changed since this plan, so nothing was done: ${error.message}` });
  }
  // The request id makes it safe to send the same change again.
  const refused = error instanceof ApiError && error.code && !DOUBTFUL.includes(error.code);
  if (refused) return ask(change, explain(error));
  offer('Try again', () => commit(change, request, options), { problem: `The change may have been made: ${error.message}. Trying again cannot make it twice.` });
}

/** A version 7 UUID. crypto.randomUUID gives version 4, and only to secure origins. */
function newRequestId() {
  const random = [...crypto.getRandomValues(new Uint8Array(9))].map((byte) => byte.toString(16).padStart(2, '0')).join('');
  const time = Date.now().toString(16).padStart(12, '0');
  return `${time.slice(0, 8)}-${time.slice(8)}-7${random.slice(0, 3)}-8${random.slice(3, 6)}-${random.slice(6)}`;
}

form.addEventListener('submit', (event) => {
  event.preventDefault();
  next?.();
});
// Nor may the second half of a double click.
proceed.addEventListener('click', (event) => event.detail > 1 && event.preventDefault());
byId('cancel').addEventListener('click', () => dialog.close());
dialog.addEventListener('close', () => {
  if (!dialog.open) current = null;
});
