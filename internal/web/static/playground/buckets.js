// Draws the schemes that have no circle: each node is a tray of its keys.
import { svg } from '/shared/dom.js';
import { nodeMark, text } from './shapes.js';

const [LEFT, WIDTH, TOP, HEIGHT, PADDING] = [-262, 570, -262, 572, 5];

export function drawBuckets({ state, result, colourOf }) {
  const row = HEIGHT / result.nodes.length;
  const [width, height] = [WIDTH - 2 * PADDING, row - 3 * PADDING];
  const busiest = Math.max(...result.nodes.map(({ keys }) => keys));
  let pitch = 28;
  while (Math.floor(width / pitch) * Math.floor(height / pitch) < busiest) pitch *= 0.95;
  const depth = Math.min(Math.floor(height / pitch), Math.ceil(busiest / Math.floor(width / pitch)));
  const middle = (i) => TOP + (i + 0.5) * row;
  const places = new Map(result.nodes.map(({ id }, i) => [id, [LEFT - 30, middle(i)]]));
  return {
    spots: result.nodes.flatMap(({ id }, i) => result.keys.filter(({ owner }) => owner === id).map((key, n) => ({
      key, size: pitch * 0.28, at: [LEFT + PADDING + (Math.floor(n / depth) + 0.5) * pitch, middle(i) + ((n % depth) - (depth - 1) / 2) * pitch],
    }))),
    marks: [
      text([0, -296], 'remark', `${state.scheme} has no circle: it works out each key’s node from the hash`),
      result.nodes.map(({ id }, i) => [
        svg('rect', { class: 'face', x: LEFT, y: middle(i) - (row - PADDING) / 2, width: WIDTH, height: row - PADDING, rx: 10 }),
        nodeMark(places.get(id), id, colourOf(id)),
      ]),
    ],
    legend: ['node'],
    explain: ({ key, at }) => ({
      marks: svg('path', { class: 'route', d: `M${at}L${LEFT - 10} ${places.get(key.owner)[1]}` }),
      words: 'takes no walk. Arithmetic on its hash gives it to',
    }),
  };
}
