// Keeps state.ring current, and knows when it is not.
import { stream } from '../shared/api.js';
import { token } from '../shared/session.js';
import { coalesced, feed, pause, read } from './feed.js';
import { ringOf } from './model.js';
import { on, ringPath, state, update } from './state.js';

const ARCS = 360;
const SILENCE_MS = 4000;
const RETRY_MS = 1000;
const POLL_MS = 2000;

/** Ends the present connection. */
let session = new AbortController();

/** Keeps a connection while the tab is visible: a browser has only six for all its tabs. */
export async function follow() {
  session.abort();
  const mine = (session = new AbortController());
  while (!mine.signal.aborted && !document.hidden) {
    const attempt = new AbortController();
    const signal = AbortSignal.any([mine.signal, attempt.signal]);
    try {
      await connect(signal, (reason) => attempt.abort(reason));
    } catch (error) {
      if (mine.signal.aborted) return;
      const { reason, message } = signal.reason ?? error;
      if (reason === 'REASON_FORBIDDEN') update({ connection: 'denied', trouble: message, ring: null, load: null });
      else if (reason !== 'REASON_RING_NOT_FOUND') update({ connection: 'disconnected', trouble: message });
    }
    attempt.abort();
    await pause(RETRY_MS);
  }
}

async function connect(signal, fail) {
  const { names, stale } = await listRings();
  signal.throwIfAborted();
  update({ names, name: state.name ?? (names.includes('default') ? 'default' : names[0] ?? 'default') });
  if (!names.includes(state.name)) {
    // The list leaves out the rings that the token may not read. Only asking tells which this is.
    if (token) await read(ringPath('history'), { limit: 1 }).catch((error) => error.reason === 'REASON_FORBIDDEN' && Promise.reject(error));
    signal.throwIfAborted();
    return update({ ring: null, connection: stale ? 'stale' : 'live' });
  }

  const load = async () => {
    const layout = await read(ringPath('layout'), { maxArcs: ARCS });
    if (!signal.aborted) update({ ring: ringOf(layout) });
  };
  await load();
  signal.throwIfAborted();
  const refresh = coalesced(250, () => signal.aborted || load().catch(fail));
  const { storeId, epoch, version, digest } = state.ring;
  const have = { 'have.storeId': storeId, 'have.epoch': epoch, 'have.version': version, 'have.digest': digest };
  const expectMore = () => setTimeout(() => fail(new Error('the coordinator has gone silent')), SILENCE_MS);
  let silence = expectMore();
  for await (const { heartbeat } of stream(ringPath('watch'), have, signal)) {
    clearTimeout(silence);
    silence = expectMore();
    if (heartbeat) update({ connection: heartbeat.stale ? 'stale' : 'live' });
    else refresh();
  }
  throw new Error('the coordinator ended the stream');
}

async function listRings() {
  const { rings, stale } = await read('/v1/rings');
  return { names: rings.map((ring) => ring.name), stale };
}

// Neither load nor other rings make a version of this one. The stream reports any outage.
const refreshNames = coalesced(POLL_MS, () => listRings().then(({ names }) => update({ names }), () => {}));
const refreshLoad = feed('load', 500, (ring) => ring.memberCount > 0 && state.connection === 'live' && { limit: 5 }, (answer) => {
  const load = answer?.load;
  update({ load: load?.reportingCount ? { ...load, byId: new Map(load.nodes.map((node) => [node.id, node])) } : null });
});

on(['ring', 'connection'], refreshLoad);
setInterval(() => {
  if (document.hidden || state.connection !== 'live') return;
  refreshNames();
  refreshLoad();
}, POLL_MS);
document.addEventListener('visibilitychange', () => {
  update({ connection: 'connecting' });
  follow();
});
