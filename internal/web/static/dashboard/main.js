// Each view attaches itself to the page and follows state.js.
import './actions.js';
import './history.js';
import './hot.js';
import './key.js';
import './moves.js';
import './nodes.js';
import './overview.js';
import './ringview.js';
import { follow } from './live.js';

follow();
