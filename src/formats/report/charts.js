// Small charts, as SVG.

const opacity = (code) => (isFaded(domains, code) ? 0.15 : 1);

function composition() {
  const [left, length, pitch] = [130, 470, data.slices.length > 16 ? 14 : 30];
  const bottom = data.slices.length * pitch + 6;
  const bars = domains.counts.map((counts, slice) => {
    const total = counts.reduce((sum, count) => sum + count, 0);
    let x = left;
    const piece = (count, place) => {
      const width = (length * count) / total;
      const shape = { x: (x += width) - width, y: slice * pitch + 4, width, height: 0.8 * pitch, fill: colourOf(place), opacity: opacity(place + 1) };
      return svg("rect", { ...shape, cursor: "pointer", click: () => pick(domains, place + 1) },
        svg("title", {}, `Domain ${domains.names[place]}: ${number(count)} spots, ${number((100 * count) / total, 2)}%`));
    };
    return [label(left - 8, slice * pitch + 0.4 * pitch + 8, clip(data.slices[slice].name, 17), { "text-anchor": "end" }), counts.map(piece)];
  });
  const ticks = [0, 25, 50, 75, 100].map((percent) => label(left + (length * percent) / 100, bottom + 10, `${percent}%`, { "text-anchor": "middle" }));
  const [key, end] = drawnLegend(domains, left + length, bottom + 14);
  return drawing(left + length + 24, end, bars, ticks, key);
}

/** The domains on a circle, in the order of a walk along PAGA's tree. */
function lineageGraph() {
  const links = tables.lineage.map((link) => ({ ...link, ends: [link.source, link.target].map((name) => domains.names.indexOf(name)) }))
    .filter((link) => !link.ends.includes(-1));
  const branches = (node) => links.filter((link) => link.in_tree && link.ends.includes(node)).map((link) => link.ends[0] + link.ends[1] - node);
  const order = new Set();
  const walk = (node) => order.has(node) || (order.add(node), branches(node).forEach(walk));
  [...domains.names.keys()].sort((a, b) => branches(a).length - branches(b).length).forEach(walk);
  const places = new Map([...order].map((node, place) => [node, [Math.sin, Math.cos].map((wave) => 190 - 155 * wave((2 * Math.PI * place) / order.size))]));
  const edge = ({ ends, connectivity, in_tree }) => {
    const [[x1, y1], [x2, y2]] = ends.map((node) => places.get(node));
    const shown = Math.max(...ends.map((node) => opacity(node + 1)));
    return svg("line", { x1, y1, x2, y2, stroke: in_tree ? "#39434f" : "#c3cad3", "stroke-width": 0.6 + 8 * connectivity, opacity: shown },
      svg("title", {}, `Connectivity ${number(connectivity, 2)}`));
  };
  const node = ([own, [cx, cy]]) => svg("g", { opacity: Math.max(opacity(own + 1), 0.35), cursor: "pointer", click: () => pick(domains, own + 1) },
    svg("circle", { cx, cy, r: 15, fill: "white", stroke: colourOf(own), "stroke-width": 7 }),
    label(cx, cy + 4, clip(domains.names[own], 4), { "text-anchor": "middle", "font-weight": "bold" }));
  return drawing(380, 380, links.filter((link) => link.in_tree || link.connectivity > 0.05).sort((a, b) => a.in_tree - b.in_tree).map(edge), [...places].map(node));
}

/** Small panels, each a title and points, drawn as a line or as stems from zero. */
function curves(series, across, { stems = false, range = null, width = 205 } = {}) {
  const [height, left] = [130, 42];
  const panel = ({ title, points }, place) => {
    const extent = (axis) => points.reduce(([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])], [Infinity, -Infinity]);
    const [[first, last], [low, high]] = [extent(0), range ?? extent(1)];
    const x = (value) => (left + 4 + ((width - left - 18) * (value - first)) / (last - first || 1)).toFixed(1);
    const y = (value) => (height - ((height - 28) * (value - low)) / (high - low || 1)).toFixed(1);
    const d = points.map(([at, value], step) => (stems ? `M${x(at)} ${y(0)}V${y(value)}` : `${step ? "L" : "M"}${x(at)} ${y(value)}`)).join("");
    const small = { "font-size": 10, fill: "#5d6977" };
    return svg("g", { transform: `translate(${place * width} 0)` },
      label(left, 14, title, { "font-weight": "bold" }),
      svg("path", { d: `M${left} 26V${height}H${width - 10}`, stroke: "#aab2bc", fill: "none" }),
      svg("path", { d, stroke: data.palette[0], "stroke-width": stems ? 3 : 1.4, fill: "none" }),
      [low, high].map((value) => label(left - 4, Number(y(value)) + 3, number(value), { ...small, "text-anchor": "end" })),
      label(left, height + 13, number(first), small), label((left + width) / 2, height + 13, across, { ...small, "text-anchor": "middle" }),
      label(width - 10, height + 13, number(last), { ...small, "text-anchor": "end" }));
  };
  return drawing(series.length * width, height + 20, series.map(panel));
}
