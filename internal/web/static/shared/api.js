// Every call to the coordinator goes through here. 64-bit numbers arrive as strings.
import { askToSignIn, authorization, lockedOut } from './session.js';

/** A failed call. reason is the API's, such as "REASON_RING_NOT_FOUND", or empty. */
export class ApiError extends Error {
  constructor({ message, code, details }) {
    super(message);
    this.code = code;
    this.reason = details?.find((detail) => detail.reason)?.reason ?? '';
  }
}

const UNAVAILABLE = 14;
const UNAUTHENTICATED = 16;

/** Reads path, with the query's fields as its parameters. */
export async function get(path, query, signal) {
  return (await send(withQuery(path, query), { signal })).json();
}

export async function post(path, body, signal) {
  const headers = { 'Content-Type': 'application/json' };
  return (await send(path, { method: 'POST', headers, body: JSON.stringify(body), signal })).json();
}

/** Yields the messages of a streaming call until it ends. */
export async function* stream(path, query, signal) {
  const response = await send(withQuery(path, query), { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines.filter(Boolean)) {
      const { result, error } = JSON.parse(line);
      if (error) throw failure(error);
      yield result;
    }
  }
}

function withQuery(path, query = {}) {
  const parameters = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined));
  return parameters.size ? `${path}?${parameters}` : path;
}

function failure(status) {
  if (status.code === UNAUTHENTICATED) askToSignIn((token) => exchange('/v1/simulation-options', { headers: authorization(token) }));
  return new ApiError(status);
}

async function send(url, options) {
  if (lockedOut) throw new ApiError({ message: 'you are not signed in', code: UNAUTHENTICATED });
  return exchange(url, { ...options, headers: { ...options.headers, ...authorization() } });
}

async function exchange(url, options) {
  const response = await fetch(url, options).catch((error) => {
    if (error.name === 'AbortError') throw error;
    throw new ApiError({ message: 'the coordinator does not answer', code: UNAVAILABLE });
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ message: `the server answered with HTTP status ${response.status}` }));
  throw failure(body.error ?? body);
}
