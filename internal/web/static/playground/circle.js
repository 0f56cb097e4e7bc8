// Draws the schemes that have a circle: one of points, or one of shards.
import { svg } from '/shared/dom.js';
import { arc, diamond, initial, nodeMark, polar, text, turnOf } from './shapes.js';

const RING = 260;
const OUTER_LANE = 226;
const INNER_LANE = 96;

export function drawPoints({ result, colourOf }) {
  const { points } = result;
  const turns = points.map(({ position }) => turnOf(position));
  const size = Math.max(2.5, Math.min(8, 70 / Math.sqrt(points.length)));
  // One path for each node keeps thousands of points quick to draw.
  const perNode = (className, shape) => result.nodes.map(({ id }) => svg('path', {
    class: className, 'data-owner': id, stroke: colourOf(id), d: points.map((point, i) => (point.owner === id ? shape(point, i) : '')).join(''),
  }));
  // Where virtual nodes would bury the arcs, they stand outside them.
  const orbit = (i) => (points.length > 100 ? RING + 14 + size * 2 * (i % Math.min(6, Math.ceil(points.length / 150))) : RING);
  const firsts = points.flatMap(({ first, owner }, i) => (first ? [{ owner, turn: turns[i] }] : []));
  return {
    spots: spotsOf(result.keys),
    marks: [
      dial(result, count(points.length, 'point')),
      perNode('arc', (_, i) => arc(i ? turns[i - 1] : turns.at(-1) - 1, turns[i], RING)),
      perNode('virtual', ({ first }, i) => (first ? '' : diamond(polar(turns[i], orbit(i)), size))),
      points.length <= 60 && pointLabels(points, turns),
      nodeMarks(firsts, colourOf),
    ],
    legend: ['node', points.length > firsts.length && 'virtual'],
    explain({ key, at }) {
      const [from, end] = [turnOf(key.position), turns[key.arc]];
      const [to, radius] = [end < from ? end + 1 : end, RING - 21];
      const path = `M${at}${arc(from, to, radius).replace('M', 'L')}L${polar(to, RING - 7)}`;
      return {
        marks: [svg('path', { class: 'route', d: path }), svg('path', { class: 'goal', d: diamond(polar(to, points[key.arc].first ? RING : orbit(key.arc)), points[key.arc].first ? 24 : size + 4) })],
        words: `lands at ${degrees(from)} and walks clockwise to the point at ${degrees(end)}, so it belongs to`,
      };
    },
  };
}

export function drawShards({ result, colourOf }) {
  const seam = Math.min(0.001, 0.08 / result.shards.length);
  const spans = result.shards.map(({ first, last }) => [turnOf(first) + seam, turnOf(last) - seam]);
  return {
    spots: spotsOf(result.keys),
    marks: [
      dial(result, count(spans.length, 'shard')),
      result.shards.map(({ owner }, i) => [
        svg('path', { class: 'shard', 'data-owner': owner, stroke: colourOf(owner), d: arc(...spans[i], RING + 6) }),
        spans.length <= 64 && initial(polar((spans[i][0] + spans[i][1]) / 2, RING + 6), owner),
      ]),
    ],
    legend: ['shard'],
    explain: ({ key, at }) => ({
      marks: [
        svg('path', { class: 'route', d: `M${at}L${polar(turnOf(key.position), RING - 8)}` }),
        svg('path', { class: 'goal', d: arc(...spans[key.arc], RING + 24) }),
      ],
      words: `lands at ${degrees(turnOf(key.position))}, in shard ${key.arc}. There is no walk: a table gives that shard to`,
    }),
  };
}

const degrees = (turn) => `${(turn * 360).toFixed(1)}°`;
const count = (number, noun) => `${number} ${noun}${number === 1 ? '' : 's'}`;

function dial({ keys, nodes }, parts) {
  return [
    svg('circle', { class: 'face', r: RING }),
    svg('path', { class: 'hint', d: `M0 ${-RING}V-70` }),
    svg('path', { class: 'direction', d: `${arc(0, 0.125, 74)}m-9 -1.5l9 1.5 -1.5 -9` }),
    text([-16, -76], 'caption', '0°'),
    text([0, -6], 'headline', count(keys.length, 'key')),
    text([0, 20], 'caption', `${count(nodes.length, 'node')} · ${parts}`),
  ];
}

/** Names the virtual nodes that stand far enough from their neighbours to leave no doubt. */
function pointLabels(points, turns) {
  const clear = (i, j) => Math.abs(turns[i] - turns.at(j)) > 16 / (2 * Math.PI * RING);
  return points.map(({ first, owner }, i) => !first && clear(i, i - 1) && clear(i, (i + 1) % turns.length) && initial(polar(turns[i], RING + 24), owner, 'tag'));
}

/** Nodes that would hide each other step outward, each on a stalk from its true place. */
function nodeMarks(firsts, colourOf) {
  const width = 38 / (2 * Math.PI * RING);
  let [lastOnRing, lastOutside] = [-1, -1];
  return firsts.map(({ owner, turn }) => {
    if (turn - lastOnRing >= width) {
      lastOnRing = turn;
      return nodeMark(polar(turn, RING), owner, colourOf(owner));
    }
    lastOutside = Math.max(turn, lastOutside + width);
    const at = polar(lastOutside, RING + 36);
    return [svg('path', { class: 'stalk', d: `M${polar(turn, RING)}L${at}` }), nodeMark(at, owner, colourOf(owner))];
  });
}

/** Keeps each key at its angle, and stacks inward those that would overlap. */
function spotsOf(keys) {
  const size = Math.max(2, Math.min(6, 70 / Math.sqrt(keys.length)));
  const pitch = size * 3.2;
  const lanes = Array.from({ length: Math.floor((OUTER_LANE - INNER_LANE) / pitch) + 1 }, (_, i) => ({ radius: OUTER_LANE - i * pitch, freeFrom: 0 }));
  return keys.map((key) => ({ key, turn: turnOf(key.position) })).sort((a, b) => a.turn - b.turn).map(({ key, turn }) => {
    const lane = lanes.find(({ freeFrom }) => freeFrom <= turn) ?? lanes.reduce((a, b) => (b.freeFrom < a.freeFrom ? b : a));
    lane.freeFrom = turn + pitch / (2 * Math.PI * lane.radius);
    return { key, size, at: polar(turn, lane.radius) };
  });
}
