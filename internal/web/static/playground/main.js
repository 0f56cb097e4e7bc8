// Ties the address, the controls and the drawing to the coordinator's answers.
import { get, post } from '/shared/api.js';
import { newPalette } from '/shared/colour.js';
import { byId } from '/shared/dom.js';
import { bindControls, showControls } from './controls.js';
import { showLoad, showMovement } from './figures.js';
import { showPicture } from './picture.js';
import { DEFAULTS, fromQuery, mayLeave, toAddress, toRequest, withStep } from './state.js';

/** The gRPC codes that say nothing of the ring asked for: unavailable and unauthenticated. */
const UNANSWERED = [14, 16];
const main = document.querySelector('main');

let options;
let wanted = DEFAULTS;
let asking = false;

function notify(text) {
  Object.assign(byId('notice'), { textContent: text, hidden: !text });
}

/** Shows a state. A slider that is still being dragged makes no entry in the browser's history. */
function go(edit, { dragging = false } = {}) {
  const state = edit(wanted);
  const address = toAddress(state, options);
  if (!dragging && address !== location.pathname + location.search) history.pushState(null, '', address);
  notify('');
  want(state);
}

// A row outlives its node until the answer comes, so a second click must do nothing.
function remove(id) {
  if (mayLeave(wanted, id, options)) go((state) => withStep(state, { leave: id }));
}

function followAddress() {
  const { state, complaints } = fromQuery(location.search, options);
  notify(complaints.join(' '));
  want(state);
}

/** Keeps one call in flight. States that are overtaken while it lasts are never asked for. */
async function want(state) {
  wanted = state;
  showControls(state, options);
  if (asking) return;
  asking = true;
  main.ariaBusy = 'true';
  for (let asked; asked !== wanted;) {
    asked = wanted;
    const result = await post('/v1/simulate', toRequest(asked, options)).catch((error) => refused(asked, error));
    if (result) draw(asked, result);
  }
  asking = false;
  main.ariaBusy = 'false';
}

function refused(asked, error) {
  if (asked !== wanted) return;
  if (UNANSWERED.includes(error.code) || error.reason === 'REASON_OVERLOADED' || asked === DEFAULTS) {
    notify(`The picture is out of date: ${error.message}. Change a setting, or reload, to try again.`);
  } else {
    notify(`The ring in the address cannot be shown: ${error.message}. This is the starting ring instead.`);
    want(DEFAULTS);
  }
}

function draw(state, result) {
  // Colours follow the history, so an address always looks the same and no node changes colour.
  const colourOf = newPalette();
  [...state.nodes, ...state.steps.flatMap(Object.values)].forEach((id) => colourOf(id));
  const view = { state, result, colourOf, options };
  byId('playground').hidden = false;
  showPicture(view);
  showLoad(view, remove);
  showMovement(view);
}

try {
  options = await get('/v1/simulation-options');
  bindControls(options, go);
  addEventListener('popstate', followAddress);
  followAddress();
} catch (error) {
  notify(`The playground cannot start: ${error.message}. Reload to try again.`);
  main.ariaBusy = 'false';
}
