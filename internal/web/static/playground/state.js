// What the visitor has chosen, and its form in the address bar.

// These ids happen to fall well apart, which makes the first picture easy to read.
export const DEFAULTS = Object.freeze({ scheme: 'vnodes', hash: 'xxh3', keys: 40, vnodes: 1, shards: 48, nodes: ['s1', 's2', 's3'], steps: [] });
export const COUNTS = ['keys', 'vnodes', 'shards'];

export const schemeOf = (state, options) => options.schemes.find(({ name }) => name === state.scheme);

/** Reads a query. A setting that makes no sense gives way to its default, and adds a complaint. */
export function fromQuery(query, options) {
  const given = new URLSearchParams(query);
  const state = { ...DEFAULTS };
  const complaints = [];
  const read = (name, wanted, accepts, convert = String) => {
    const text = given.get(name);
    if (text === null) return;
    if (accepts(text)) state[name] = convert(text);
    else complaints.push(`The address has ${name} “${text.slice(0, 64)}”, which is not ${wanted}; showing ${state[name]}.`);
  };
  read('scheme', 'on offer', (scheme) => schemeOf({ scheme }, options));
  const { hashes } = schemeOf(state, options);
  state.hash = hashes[0];
  read('hash', `one that ${state.scheme} takes`, (hash) => hashes.includes(hash));
  for (const name of COUNTS) {
    const limit = options.limits[name];
    read(name, `a whole number from 1 to ${limit}`, (text) => /^[1-9]\d*$/.test(text) && Number(text) <= limit, Number);
  }
  if (given.has('node')) state.nodes = given.getAll('node');
  state.steps = [...given].filter(([name]) => name === 'join' || name === 'leave').map(([name, id]) => ({ [name]: id }));
  return { state, complaints };
}

/** The address of a state, which leaves the defaults out. */
export function toAddress(state, options) {
  const defaults = { ...DEFAULTS, hash: schemeOf(state, options).hashes[0] };
  const query = new URLSearchParams([
    ...['scheme', 'hash', ...COUNTS].filter((name) => state[name] !== defaults[name]).map((name) => [name, state[name]]),
    ...(JSON.stringify(state.nodes) === JSON.stringify(defaults.nodes) ? [] : state.nodes.map((id) => ['node', id])),
    ...state.steps.flatMap(Object.entries),
  ]);
  return location.pathname + (query.size ? `?${query}` : '');
}

/** The body of a Simulate call. */
export function toRequest(state, options) {
  const { takesVnodes, takesShards } = schemeOf(state, options);
  return { ...state, vnodes: takesVnodes ? state.vnodes : undefined, shards: takesShards ? state.shards : undefined };
}

/** The ids that the history leaves, in the order of joining. */
export function presentNodes({ nodes, steps }) {
  return steps.reduce((ids, { join, leave }) => (join === undefined ? ids.filter((id) => id !== leave) : [...ids, join]), nodes);
}

export const mayJoin = (state, { limits }) => state.steps.length < limits.steps && presentNodes(state).length < limits.nodes;

export function mayLeave(state, id, options) {
  const present = presentNodes(state);
  const free = schemeOf(state, options).onlyLastLeaves ? present.slice(-1) : present;
  return state.steps.length < options.limits.steps && present.length > 1 && free.includes(id);
}

export const withStep = (state, step) => ({ ...state, steps: [...state.steps, step] });

export function withNewNode(state) {
  const present = presentNodes(state);
  let number = 1;
  while (present.includes(`s${number}`)) number++;
  return withStep(state, { join: `s${number}` });
}

/** Keeps the hash and the history as far as the new scheme allows. */
export function withScheme(state, scheme, options) {
  const { hashes, onlyLastLeaves } = schemeOf({ scheme }, options);
  const chosen = state.hash !== schemeOf(state, options).hashes[0];
  const next = { ...state, scheme, hash: chosen && hashes.includes(state.hash) ? state.hash : hashes[0] };
  const leavesEarly = ({ leave }, i) => leave !== undefined && leave !== presentNodes({ ...state, steps: state.steps.slice(0, i) }).at(-1);
  return onlyLastLeaves && state.steps.some(leavesEarly) ? { ...next, nodes: presentNodes(state), steps: [] } : next;
}
