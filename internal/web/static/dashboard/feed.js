// Reads that follow the ring without piling up.
import { get } from '../shared/api.js';
import { ringPath, state } from './state.js';

const PATIENCE_MS = 10_000;

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const read = (path, query) => get(path, query, AbortSignal.timeout(PATIENCE_MS));

/**
 * Gives a function that asks for job to be run. Runs never overlap: all that is asked during
 * one makes one more, after a rest at least as long as the run. job must not throw.
 */
export function coalesced(restMs, job) {
  let wanted = false;
  let running = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        const start = performance.now();
        await job();
        await pause(Math.max(restMs, performance.now() - start));
      }
    } finally {
      running = false;
    }
  };
}

/**
 * A coalesced read of one of the chosen ring's calls. query gives its parameters, or nothing if
 * there is nothing to ask. show gets the answer, or null and the error if there was one.
 */
export function feed(call, restMs, query, show) {
  return coalesced(restMs, async () => {
    const { name, ring } = state;
    const parameters = ring && query(ring);
    if (!parameters) return show(null);
    const result = await read(ringPath(call), parameters).then((answer) => [answer], (error) => [null, error]);
    if (name === state.name && state.ring) show(...result);
  });
}
