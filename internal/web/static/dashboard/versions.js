// Reads the history as entries: one version, or a run of routine ones.
import { read } from './feed.js';
import { ringPath } from './state.js';

/** A run can be thousands long, so it is read in large steps, and only once. */
const ROUTINE_STEP = 500;

let known = { history: '', commits: new Map(), oldest: 0 };

/** Gives up to count entries of ring from version first down, each a list of commits, and whether more follow. */
export async function entriesFrom(ring, first, count) {
  const history = `${ring.name}/${ring.storeId}/${ring.epoch}`;
  const { commits } = known.history === history ? known : (known = { history, commits: new Map(), oldest: 0 });
  const entries = [];
  let version = first;
  for (; version >= Math.max(known.oldest, 1); version--) {
    const run = entries.at(-1)?.[0].routine ? entries.at(-1) : null;
    if (!commits.has(version)) {
      const page = await read(ringPath('history', ring.name), { beforeVersion: version + 1, limit: run && run.length > count ? ROUTINE_STEP : count + 1 });
      for (const commit of page.commits) commits.set(Number(commit.stamp.version), commit);
      known.oldest = Number(page.oldestVersion);
    }
    const commit = commits.get(version);
    if (!commit) break;
    if (run && commit.routine) run.push(commit);
    else if (entries.length < count) entries.push([commit]);
    else break;
  }
  for (const kept of commits.keys()) {
    if (kept < version || kept > first) commits.delete(kept);
  }
  return { entries, more: version >= known.oldest && commits.has(version) };
}
