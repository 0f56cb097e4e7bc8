// Colours for nodes, which show on light and dark pages alike.

const FIRST = ['#4c7df0', '#f29a2e', '#1fb595', '#e5567a', '#9567e6', '#8fbf3a', '#35b6e0', '#d9683a', '#d465cf', '#d4b92c'];
const GOLDEN_ANGLE = 137.508;

/** The nth colour. Each stands well apart from those just before it. */
export function colourAt(n) {
  return FIRST[n] ?? `oklch(${[0.64, 0.78, 0.7, 0.66, 0.8, 0.68, 0.74][n % 7]} 0.13 ${((n * GOLDEN_ANGLE) % 360).toFixed(1)})`;
}

/** Gives each id the next colour, and the same one for as long as the palette lives. */
export function newPalette() {
  const colours = new Map();
  return (id) => {
    if (!colours.has(id)) colours.set(id, colourAt(colours.size));
    return colours.get(id);
  };
}
