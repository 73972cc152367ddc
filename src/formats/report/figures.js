// Frames, legends, and saving a figure as SVG or PNG.

function drawing(width, height, ...children) {
  const attributes = { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": "Helvetica, Arial, sans-serif", "font-size": 12, fill: "#1c2530" };
  return svg("svg", attributes, svg("rect", { width, height, fill: "white" }), children);
}

const label = (x, y, text, more = {}) => svg("text", { x, y, ...more }, text);

function download(name, address) {
  html("a", { download: name, href: address }).click();
}

/** `vector` makes the SVG to save; the PNG is that at three times the size. */
function saveButtons(name, vector) {
  const address = (picture) => URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" }));
  const asPng = () => {
    const picture = vector();
    const [width, height] = ["width", "height"].map((side) => Number(picture.getAttribute(side)));
    const image = new Image();
    image.onload = () => {
      const scale = Math.min(3, 16000 / Math.max(width, height));
      const canvas = html("canvas", { width: scale * width, height: scale * height });
      canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
      canvas.toBlob((blob) => download(`${name}.png`, URL.createObjectURL(blob)));
    };
    image.src = address(picture);
  };
  return html("div", { class: "save" }, "Save as ",
    html("button", { click: () => download(`${name}.svg`, address(vector())) }, "SVG"), html("button", { click: asPng }, "PNG"));
}

/** A chart that is drawn again when the reader picks a class. */
function chart(name, vector) {
  const frame = html("div");
  follow(() => frame.replaceChildren(vector()));
  return html("figure", {}, frame, saveButtons(name, vector));
}

/** What the upper end of a ramp says: spots beyond it have its colour too. */
const rampEnd = (layer) => `≥ ${number(layer.values.high)}`;

/** Its classes can be picked out. */
function legend(currentLayer, title) {
  const box = html("div", { class: "legend" });
  follow(() => {
    const layer = currentLayer();
    const entry = (name, place) =>
      html("button", { "aria-pressed": isPicked(layer, place + 1), click: () => pick(layer, place + 1) }, swatch(layer.colours[place + 1]), clip(name, 40));
    const ramp = html("span", { class: "ramp", style: `background:linear-gradient(90deg,${VIRIDIS})` });
    box.replaceChildren(...(layer.names ? layer.names.slice(0, 200).map(entry) : [number(layer.values.low), ramp, rampEnd(layer)]));
    if (title) box.prepend(html("strong", {}, title));
    if (state.picked) box.append(html("button", { click: () => choose({ picked: null }) }, "Show all"));
  });
  return box;
}

/** The same for a saved figure, from `top` down. Returns its parts and where it ends. */
function drawnLegend(layer, width, top) {
  const parts = [label(8, top + 12, layer.title, { "font-weight": "bold" })];
  let [x, y] = [8, top + 30];
  if (!layer.names) {
    layer.colours.slice(1).forEach((fill, step) => parts.push(svg("rect", { x: 60 + step * 0.7, y: y - 10, width: 1.2, height: 12, fill })));
    parts.push(label(54, y, number(layer.values.low), { "text-anchor": "end" }), label(246, y, rampEnd(layer)));
  }
  (layer.names ?? []).forEach((name, place) => {
    const length = 32 + 7 * clip(name, 40).length;
    if (x + length > width) [x, y] = [8, y + 18];
    parts.push(svg("circle", { cx: x + 5, cy: y - 4, r: 5, fill: layer.colours[place + 1] }), label(x + 14, y, clip(name, 40)));
    x += length;
  });
  return [parts, y + 10];
}
