// Arranges the coordinator's answers for drawing. Nothing here places a key.
import { newPalette } from '../shared/colour.js';
import { enumText } from './format.js';

export const POSITIONS = 1n << 64n;

/** A position as a part of the way round. It rounds, so it is only for drawing. */
export const turn = (position) => Number(position) / Number(POSITIONS);

export const colourOf = newPalette();

/** Makes state.ring of a GetLayout answer. */
export function ringOf({ ring, idealShares, arcs, sampled, hasRanges }) {
  const nodes = ring.nodes.map((node, i) => ({ ...node, ideal: idealShares[i], colour: colourOf(node.id), status: statusOf(node) }));
  const byId = new Map(nodes.map((node) => [node.id, node]));
  return { ...ring, nodes, byId, sampled, hasRanges, arcs: arcsOf(arcs, nodes), zones: zonesOf(nodes) };
}

export const spanOf = ({ first, last }) => ({ from: turn(first), to: turn(last) });

export const arcsOf = (arcs, nodes) => arcs.map((arc) => ({ ...arc, ...spanOf(arc), node: nodes[arc.nodeIndex] }));

function statusOf({ state, downCause, departure }) {
  const leaving = enumText(departure, 'DEPARTURE_') && 'leaving';
  return [enumText(state, 'NODE_STATE_'), enumText(downCause, 'DOWN_CAUSE_'), leaving].filter(Boolean).join(', ');
}

export const isUp = (node) => node.state === 'NODE_STATE_UP';

/** Lays the shares end to end, zone by zone. */
function zonesOf(nodes) {
  const groups = Map.groupBy(nodes, (node) => node.zone);
  let at = 0;
  return [...groups.keys()].sort().map((name) => {
    const from = at;
    const slices = groups.get(name).map((node) => ({ node, from: at, to: (at += node.share) }));
    return { name, from, to: at, slices };
  });
}
