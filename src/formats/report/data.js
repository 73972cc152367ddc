// The run's data, unpacked, and what the reader has chosen. Users' text only ever becomes text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const tables = data.tables;
const GREY = "#d9dde2";
const VIRIDIS = ["#440154", "#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#fde725"];
const TITLES = {
  domain: "Domain", label: "Given label", predicted: "Predicted label", slice: "Slice",
  confidence: "Confidence of the label", domain_confidence: "Confidence of the domain", pseudotime: "Pseudotime",
  novelty: "Novelty (above 1: unlike the model)",
  counts: "Depth (counts)", share_in_peaks: "Share in peaks", tss_enrichment: "TSS enrichment", in_stripe: "In a stripe",
};

/** Codes from 1, with 0 for none. */
function unpack(packed) {
  if (!packed.codes) {
    const text = atob(packed.bytes);
    const bytes = new Uint8Array(text.length);
    for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
    packed.codes = packed.width === 1 ? bytes : new Uint16Array(bytes.buffer);
    if (packed.bySlice) packed.codes = sliceCodes.map((slice) => packed.codes[slice - 1]);
  }
  return packed.codes;
}

const channels = (hex) => [1, 3, 5].map((place) => parseInt(hex.slice(place, place + 2), 16));

function mix(first, second, share) {
  const [from, to] = [channels(first), channels(second)];
  return "#" + from.map((own, place) => Math.round(own + share * (to[place] - own)).toString(16).padStart(2, "0")).join("");
}

/** Past the palette's end its colours come again, lighter and darker. */
function colourOf(number) {
  const round = Math.floor(number / data.palette.length);
  return mix(data.palette[number % data.palette.length], round % 2 ? "#ffffff" : "#000000", round ? 0.45 : 0);
}

function rampAt(share) {
  const place = Math.min(share * (VIRIDIS.length - 1), VIRIDIS.length - 1.0001);
  return mix(VIRIDIS[Math.floor(place)], VIRIDIS[Math.floor(place) + 1], place % 1);
}

const shownSpots = data.slices.reduce((first, slice) => (slice.first = first) + slice.shown, 0);
const sliceCodes = new Uint16Array(shownSpots);
data.slices.forEach((slice, number) => sliceCodes.fill(number + 1, slice.first, slice.first + slice.shown));

/** Every way to colour the spots. `colours` has one for each code. */
const bySlice = { key: "slice", names: data.slices.map((slice) => slice.name), places: data.slices.map((_, place) => place), values: { codes: sliceCodes } };
const layers = [...data.classes, bySlice, ...data.measures, ...data.columns];
for (const layer of layers) {
  layer.title = layer.group == null && !data.columns.includes(layer) ? TITLES[layer.key] ?? layer.key : layer.key;
  const steps = layer.values.steps;
  const colours = layer.names ? layer.places.map(colourOf) : Array.from({ length: steps }, (_, step) => rampAt(step / (steps - 1)));
  layer.colours = [GREY, ...colours];
}
const domains = data.classes.find((layer) => layer.key === "domain");

/** The maps' layer, and the one class that is picked out everywhere, if any. */
const state = { layer: domains ?? layers[0], picked: null, listeners: [] };

function choose(change) {
  Object.assign(state, change);
  state.listeners.forEach((listener) => listener());
}

function follow(listener) {
  state.listeners.push(listener);
  listener();
}

function pick(layer, code) {
  choose({ picked: isPicked(layer, code) ? null : { layer, code } });
}

function showOnSlices(layer) {
  choose({ layer });
  document.getElementById("slices")?.scrollIntoView();
}

const isPicked = (layer, code) => state.picked?.layer === layer && state.picked.code === code;
const isFaded = (layer, code) => state.picked?.layer === layer && state.picked.code !== code;

function number(value, digits = 3) {
  if (value == null) return "–";
  if (Math.abs(value) >= 1000 || Number.isInteger(value)) return Math.round(value).toLocaleString("en");
  return Math.abs(value) < 0.001 ? value.toExponential(0) : String(Number(value.toPrecision(digits)));
}

const pValue = (p) => (p < 1e-99 ? "< 1e-99" : number(p, 2));
const clip = (text, letters) => ([...text].length > letters ? [...text].slice(0, letters - 1).join("") + "…" : text);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const swatch = (colour) => html("span", { class: "swatch", style: `background:${colour}` });
