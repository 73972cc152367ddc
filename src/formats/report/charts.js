// Small charts, as SVG.

const opacity = (code) => (isFaded(domains, code) ? 0.15 : 1);
const longest = (names, most) => Math.min(Math.max(...names.map((name) => name.length)), most);

function composition() {
  const [left, length, pitch] = [16 + 7 * longest(bySlice.names, 17), 560, Math.min(Math.max(300 / data.slices.length, 14), 64)];
  const bottom = data.slices.length * pitch + 6;
  const bars = domains.counts.map((counts, slice) => {
    const total = counts.reduce((sum, count) => sum + count, 0);
    let x = left;
    const piece = (count, place) => {
      const width = (length * count) / total;
      const shape = { x: (x += width) - width, y: slice * pitch + 4, width, height: 0.8 * pitch, fill: domains.colours[place + 1], opacity: opacity(place + 1) };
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
    return svg("line", { x1, y1, x2, y2, stroke: in_tree ? "#39434f" : "#c3cad3", "stroke-width": 0.6 + 5 * connectivity, opacity: shown },
      svg("title", {}, `Connectivity ${number(connectivity, 2)}`));
  };
  const node = ([own, [cx, cy]]) => svg("g", { opacity: Math.max(opacity(own + 1), 0.35), cursor: "pointer", click: () => pick(domains, own + 1) },
    svg("circle", { cx, cy, r: 15, fill: "white", stroke: domains.colours[own + 1], "stroke-width": 7 }),
    label(cx, cy + 4, clip(domains.names[own], 4), { "text-anchor": "middle", "font-weight": "bold" }));
  // More links than domains, beyond the tree's, would hide it.
  const others = links.filter((link) => !link.in_tree && link.connectivity > 0.05).sort((a, b) => b.connectivity - a.connectivity).slice(0, order.size);
  return drawing(380, 380, [...others, ...links.filter((link) => link.in_tree)].map(edge), [...places].map(node));
}

/** For each domain, a marker's mean step above its lowest, and the share of spots above that. */
function markerProfile(layer) {
  const [steps, own] = [unpack(layer.values), unpack(domains.values)];
  const [spots, sums, found] = [0, 1, 2].map(() => new Float64Array(domains.names.length + 1));
  for (let spot = 0; spot < steps.length; spot++) {
    if (!steps[spot]) continue;
    spots[own[spot]]++;
    sums[own[spot]] += steps[spot] - 1;
    if (steps[spot] > 1) found[own[spot]]++;
  }
  return domains.names.map((_, place) => ({ mean: sums[place + 1] / (spots[place + 1] || 1), share: found[place + 1] / (spots[place + 1] || 1) }));
}

/** A row per domain and a column per marker. */
function dotPlot(markers) {
  const [left, pitch, rowPitch] = [96, Math.min(1080 / markers.length, 40), 24];
  const bottom = domains.names.length * rowPitch + 6;
  const [x, y] = [(place) => left + (place + 0.5) * pitch, (place) => (place + 0.5) * rowPitch + 4];
  const row = (name, place) => svg("g", { opacity: opacity(place + 1) },
    svg("path", { d: `M${left} ${y(place)}h${markers.length * pitch}`, stroke: "#edf0f3" }),
    svg("circle", { cx: 8, cy: y(place), r: 5, fill: domains.colours[place + 1] }), label(18, y(place) + 4, clip(`Domain ${name}`, 12)));
  const column = (layer, across) => {
    const profile = (layer.profile ??= markerProfile(layer));
    const [least, most] = [Math.min, Math.max].map((end) => end(...profile.map(({ mean }) => mean)));
    const dot = ({ mean, share }, place) => svg("circle",
      { cx: x(across), cy: y(place), r: (Math.min(pitch, rowPitch) / 2 - 1) * Math.sqrt(share), fill: mix("#dde3ea", "#8c1d40", (mean - least) / (most - least || 1)), opacity: opacity(place + 1) },
      svg("title", {}, `${layer.key}: in ${number(100 * share, 2)}% of domain ${domains.names[place]}`));
    return svg("g", { cursor: "pointer", click: () => showOnSlices(layer) }, profile.map(dot),
      label(0, 0, clip(layer.key, 26), { transform: `translate(${x(across) + 4} ${bottom + 4}) rotate(-60)`, "text-anchor": "end" }));
  };
  return drawing(left + markers.length * pitch + 10, bottom + 14 + 7 * longest(markers.map((layer) => layer.key), 26), domains.names.map(row), markers.map(column));
}

/** Small panels, each a title and points, drawn as a line or as stems from zero. */
function curves(series, across, { stems = false, range = null, width = 205 } = {}) {
  const [height, left] = [width > 300 ? 170 : 130, 42];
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
      !stems && points.length <= 30 && points.map(([at, value]) => svg("circle", { cx: x(at), cy: y(value), r: 2.5, fill: data.palette[0] })),
      [low, high].map((value) => label(left - 4, Number(y(value)) + 3, number(value), { ...small, "text-anchor": "end" })),
      label(left, height + 13, number(first), small), label((left + width) / 2, height + 13, across, { ...small, "text-anchor": "middle" }),
      label(width - 10, height + 13, number(last), { ...small, "text-anchor": "end" }));
  };
  return drawing(series.length * width, height + 20, series.map(panel));
}
