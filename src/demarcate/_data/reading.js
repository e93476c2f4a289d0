// Read the rows of a picture without a mouse: tap one, or go from row to row by the arrow keys. Enter chooses the row.
const FINGER_PIXELS = 22;
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

export default ({ plot, rows, ring, reading }, event, _, { index }) => {
  const inPixels = (x, y) => [
    ((x - plot.x_range.start) / (plot.x_range.end - plot.x_range.start)) * plot.inner_width,
    ((y - plot.y_range.start) / (plot.y_range.end - plot.y_range.start)) * plot.inner_height,
  ];
  const placeOf = (row) => inPixels(rows.data.x[row], rows.data.y[row]);

  /** The row in sight whose offset from a place has the least finite cost. */
  function cheapest([fromX, fromY], cost) {
    let [best, least] = [null, Infinity];
    for (let row = 0; row < rows.data.x.length; row++) {
      const [x, y] = placeOf(row);
      const inSight = x >= 0 && x <= plot.inner_width && y >= 0 && y <= plot.inner_height;
      const own = inSight ? cost(x - fromX, y - fromY) : Infinity;
      if (own < least) [best, least] = [row, own];
    }
    return best;
  }

  function read(row) {
    ring.tags = row === null ? [] : [rows.data.row[row]];
    ring.data = row === null ? { x: [], y: [] } : { x: [rows.data.x[row]], y: [rows.data.y[row]] };
    const words = Object.assign(document.createElement("p"), { className: "sum" });
    words.textContent = rows.data.text[row]?.replaceAll("\n", " · ");
    reading.text = row === null ? "" : words.outerHTML;
  }

  function current() {
    const row = rows.data.row.indexOf(ring.tags[0]);
    return row < 0 ? null : row;
  }

  function step([across, up]) {
    const row = current();
    if (row === null) return cheapest([plot.inner_width / 2, plot.inner_height / 2], Math.hypot);
    const ahead = (x, y) => (x * across + y * up > 0 ? Math.hypot(x, y) + Math.abs(x * up + y * across) : Infinity);
    return cheapest(placeOf(row), ahead) ?? row;
  }

  function onKey(pressed) {
    if (!pressed.composedPath()[0].matches(".bk-events")) return; // it is meant for the toolbar
    if (pressed.key in DIRECTIONS) read(step(DIRECTIONS[pressed.key]));
    else if (pressed.key === "Enter" && current() !== null) rows.selected.indices = [current()];
    else if (pressed.key === "Escape") read(null);
    else return;
    pressed.preventDefault();
  }

  if (event === plot) {
    index.get_one(plot).el.onkeydown = onKey;
  } else if (event === rows) {
    read(current());
  } else if (matchMedia("(any-pointer: coarse)").matches) {
    read(cheapest(inPixels(event.x, event.y), (x, y) => (Math.hypot(x, y) < FINGER_PIXELS ? Math.hypot(x, y) : Infinity)));
  }
};
