// The tab's token, and the form that asks for one. Signing in or out reloads the page,
// so nothing that one credential read is left on show for another.
import { el, fill } from './dom.js';

const KEY = 'ringward.token';

/** Null if there is none. A browser counts https and loopback as secure, and nothing else. */
export let token = null;
try {
  if (isSecureContext) token = sessionStorage.getItem(KEY);
} catch {
  // The browser blocks storage, which matters only to those who sign in.
}

export const authorization = (secret = token) => (secret ? { Authorization: `Bearer ${secret}` } : {});

/** True once the form has taken the page's place. */
export let lockedOut = false;

function remember(secret) {
  if (secret) sessionStorage.setItem(KEY, secret);
  else sessionStorage.removeItem(KEY);
  location.reload();
}

if (token) document.querySelector('.top').append(el('button', { id: 'sign-out', class: 'quiet', onclick: () => remember(null) }, 'Sign out'));

/** Hides the page behind the form. check fails for a token that the coordinator does not take. */
export function askToSignIn(check) {
  if (lockedOut) return;
  lockedOut = true;
  const problem = el('div', { role: 'alert' });
  const complain = (text) => fill(problem, el('p', { class: 'notice bad' }, text));
  if (token) {
    sessionStorage.removeItem(KEY);
    complain('The coordinator no longer accepts your token. It may have been revoked.');
  }
  // With no name, the field cannot end up in an address.
  const field = el('input', { id: 'token', type: 'password', required: true, autocomplete: 'off' });
  const submit = async (event) => {
    event.preventDefault();
    const secret = field.value.trim();
    if (!/^[!-~]+$/.test(secret)) return complain('A token has only ASCII letters, digits and signs. Paste it with nothing around it.');
    await check(secret).then(() => remember(secret)).catch((error) => complain(`Not signed in: ${error.message}.`));
  };
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
  document.body.classList.add('locked-out');
  document.body.append(el('form', { id: 'sign-in', class: 'card', onsubmit: submit },
    el('h1', null, 'Sign in'),
    isSecureContext && [
      el('p', { class: 'muted' }, 'This coordinator needs a token, which ', el('code', null, 'coordinator token'), ' makes. It is kept in this tab until you close it.'),
      el('label', null, 'Token', field), problem, el('button', { class: 'primary' }, 'Sign in'),
    ],
    !isSecureContext && el('p', { class: 'notice bad', role: 'alert' },
      'This coordinator needs a token, but plain http would show it to the network. Open the page by https, or through a tunnel to localhost.')));
  field.focus();
}
