// Spots as dots: on a canvas for the page, and as paths for a saved figure.

const TITLE_HEIGHT = 24;
const MARGIN = 10;
/** The share of a panel's width that stays empty on either side, so that slices do not run together. */
const GUTTER = 0.06;

const spansOf = (panel) => panel.places.map((axis) => axis.high - axis.low);
const scaleOf = (panel, side) => ((1 - 2 * GUTTER) * side) / (Math.max(...spansOf(panel)) || 1);

/** Where a panel's spots go within its width `side` and its height `tall`, and how large a dot may be. */
function project(panel, side, tall) {
  const [xs, ys] = panel.places.map(unpack);
  const [spans, scale] = [spansOf(panel), scaleOf(panel, side)];
  const [xStep, yStep] = spans.map((span, axis) => (span * scale) / (panel.places[axis].steps - 1));
  const [left, top] = spans.map((span, axis) => ([side, tall][axis] - span * scale) / 2);
  const [x, y] = [new Float32Array(xs.length), new Float32Array(xs.length)];
  for (let spot = 0; spot < xs.length; spot++) {
    const down = top + (ys[spot] - 1) * yStep;
    x[spot] = xs[spot] ? left + (xs[spot] - 1) * xStep : NaN;
    y[spot] = panel.isTissue ? down : tall - down;
  }
  if (!panel.isTissue) return { x, y, radius: Math.min(Math.max((0.4 * side) / Math.sqrt(xs.length), 0.4), 3) };
  // The dots should just fill the area that they cover.
  const cell = Math.max(1, (2 * side) / Math.sqrt(xs.length));
  const cells = Math.ceil(Math.max(side, tall) / cell) + 1;
  const covered = new Uint8Array(cells * cells);
  x.forEach((own, spot) => (covered[Math.floor(own / cell) * cells + Math.floor(y[spot] / cell)] = 1));
  const pitch = cell * Math.sqrt(covered.reduce((sum, one) => sum + one, 0) / xs.length);
  return { x, y, radius: Math.min((pitch > 8 ? 0.48 : 0.54) * pitch, 9) };
}

/** Calls `draw` with each spot's place and colour: those not picked first, and in an order that favours no slice. */
function eachDot(panel, draw) {
  const [layer, { x, y }] = [panel.layer(), panel.dots];
  const [codes, picked] = [unpack(layer.values), state.picked && unpack(state.picked.layer.values)];
  const stride = x.length % 7919 ? 7919 : 7907;
  for (const wanted of picked ? [false, true] : [true]) {
    for (let count = 0, spot = 0; count < x.length; count++, spot = (spot + stride) % x.length) {
      if (panel.slice && sliceCodes[spot] !== panel.slice) continue;
      const isShown = !picked || picked[panel.first + spot] === state.picked.code;
      if (isShown === wanted && x[spot] === x[spot]) draw(x[spot], y[spot], wanted ? codes[panel.first + spot] : 0);
    }
  }
}

/** Many small dots are stamped straight into the pixels; a few large ones get smooth edges. */
function paint(context, panel, side, tall, density) {
  const [colours, radius] = [panel.layer().colours, panel.dots.radius];
  const [left, top] = [panel.left, panel.top + TITLE_HEIGHT];
  if (radius * density >= 3.5) {
    return eachDot(panel, (x, y, code) => {
      context.fillStyle = colours[code];
      context.beginPath();
      context.arc(left + x, top + y, radius, 0, 2 * Math.PI);
      context.fill();
    });
  }
  // On tissue they overlap a little, since rounding to pixels would leave a grid of gaps.
  const [size, reach] = [Math.floor(side * density), Math.max(radius * density + (panel.isTissue ? 0.5 : 0), 0.5)];
  const image = new ImageData(size, Math.floor(tall * density));
  const pixels = new Uint32Array(image.data.buffer).fill(0xffffffff);
  const packed = colours.map((colour) => new Uint32Array(Uint8Array.of(...channels(colour), 255).buffer)[0]);
  const stamp = [];
  for (let dy = -3; dy <= 3; dy++) for (let dx = -3; dx <= 3; dx++) if (dx * dx + dy * dy <= reach * reach + 0.5) stamp.push(dy * size + dx);
  eachDot(panel, (x, y, code) => {
    const centre = Math.floor(y * density) * size + Math.floor(x * density);
    for (const offset of stamp) pixels[centre + offset] = packed[code];
  });
  context.putImageData(image, left * density, top * density);
}

/** Dots of one colour share a path, in runs, so that the order of drawing is nearly kept. */
function paths(panel) {
  const [parts, colours] = [[], panel.layer().colours];
  let [run, count] = [new Map(), 0];
  const flush = () => {
    [...run].sort((a, b) => a[0] - b[0]).forEach(([code, moves]) => parts.push(svg("path", { d: moves.join(""), stroke: colours[code] })));
    run = new Map();
  };
  eachDot(panel, (x, y, code) => {
    (run.get(code) ?? run.set(code, []).get(code)).push(`M${x.toFixed(1)} ${y.toFixed(1)}h0`);
    if (++count % 1000 === 0) flush();
  });
  flush();
  const style = { "stroke-width": 2 * panel.dots.radius, "stroke-linecap": "round", fill: "none" };
  return svg("g", { transform: `translate(${panel.left} ${panel.top + TITLE_HEIGHT})`, ...style }, parts);
}

/** Panels side by side. Each has a title, `places`, its `first` spot, and a function for its `layer`; one with a `slice` shows only that. */
function dotFigure(name, panels) {
  const room = 1220;
  const columns = panels.length <= 4 ? panels.length : Math.min(Math.ceil(panels.length / Math.ceil(panels.length / (panels.length > 12 ? 8 : 4))), 8);
  const side = Math.min(Math.floor(room / columns), 520);
  const tall = Math.ceil(Math.max(...panels.map((panel) => spansOf(panel)[1] * scaleOf(panel, side)))) + 2 * MARGIN;
  const [width, height, density] = [columns * side, Math.ceil(panels.length / columns) * (tall + TITLE_HEIGHT), 2];
  panels.forEach((panel, place) => {
    Object.assign(panel, { left: (place % columns) * side, top: Math.floor(place / columns) * (tall + TITLE_HEIGHT), dots: project(panel, side, tall) });
    panel.title = clip(panel.title, Math.floor(side / 8));
  });
  const canvas = html("canvas", { width: density * width, height: density * height, style: `width:${width}px;margin:auto`, role: "img", "aria-label": name });
  const context = canvas.getContext("2d");
  context.scale(density, density);
  follow(() => {
    context.clearRect(0, 0, width, height);
    for (const panel of panels) {
      paint(context, panel, side, tall, density);
      Object.assign(context, { fillStyle: "#1c2530", font: "bold 13px Helvetica, Arial, sans-serif", textAlign: "center" });
      context.fillText(panel.title, panel.left + side / 2, panel.top + 17);
    }
  });
  const vector = () => {
    const title = (panel) => label(panel.left + side / 2, panel.top + 17, panel.title, { "text-anchor": "middle", "font-weight": "bold" });
    let [parts, bottom] = [panels.map((panel) => [paths(panel), title(panel)]), height];
    for (const layer of new Set(panels.map((panel) => panel.layer()))) {
      const [own, end] = drawnLegend(layer, width, bottom);
      [parts, bottom] = [[parts, own], end];
    }
    return drawing(width, bottom, parts);
  };
  return html("figure", {}, canvas, saveButtons(name, vector));
}
