// The page, section by section. A section whose data is absent is left out.

/** The scores shown, each with its name and how to read it. */
const SCORES = {
  ari: ["ARI", "Agreement of the domains with the given labels: 1 is identical, 0 is chance."],
  nmi: ["NMI", "Information that domains and labels share, from 0 to 1."],
  map: ["Mean average precision", "How often a spot's neighbours in the embedding carry its label."],
  label_asw: ["Label silhouette", "How far apart the labels lie: above 0.5, they separate."],
  isolated_label_f1: ["Isolated-label F1", "Whether a label that only one slice has is still found."],
  ilisi: ["iLISI", "Mixing of slices among a spot's neighbours: 0 is none, 1 is even. Slices of unlike tissue should stay below 1."],
  batch_asw: ["Batch silhouette", "Mixing of slices within each label: 1 is best."],
  batch_pcr: ["Batch PCR", "The share of the variance between slices that integration removed."],
  kbet: ["kBET", "The share of neighbourhoods in which the slices are as mixed as in their label. A strict test."],
  graph_connectivity: ["Graph connectivity", "Whether each label forms one piece in the embedding."],
  morans_i: ["Moran's I", "How coherent the domains are in the tissue: 0 is scattered, 1 is solid."],
  accuracy: ["Label transfer", "How well a slice's labels are predicted from the other slices."],
  final_score: ["Final score", "The mean of the clustering, representation and batch scores."],
};
const QUALITY = {
  spots: "Spots", median_counts: "Counts", median_features: "Features", median_fragments: "Fragments", median_share_in_peaks: "Share in peaks",
  median_tss_enrichment: "TSS enrichment", median_nucleosome_signal: "Nucleosome signal",
  median_mitochondrial_share: "Mitochondrial share", spots_in_stripes: "Spots in stripes",
};

const note = (text) => html("p", { class: "note" }, text);
const table = (header, rows) => html("table", {}, header && html("tr", {}, header.map((cell) => html("th", {}, cell))),
  rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, cell)))));
const bar = (share) => html("span", { class: "bar" }, html("span", { style: `width:${Math.max(0, Math.min(share, 1)) * 100}%` }));

function section(id, title, ...content) {
  document.querySelector("nav").append(html("a", { href: `#${id}` }, title));
  document.querySelector("main").append(html("section", { id }, html("h2", {}, title), content));
}

function showWarnings() {
  if (!data.warnings.length) return;
  section("warnings", "Warnings", note("Read these first: each may mean that a result below is wrong."),
    html("ul", { class: "warnings" }, data.warnings.map((text) => html("li", {}, text))));
}

function showMaps() {
  const layer = () => state.layer;
  let panels = data.slices.filter((slice) => slice.places).map(({ name, places, first }) => ({ title: name, places, first, layer, isTissue: true }));
  const remarks = ["Each class has one colour in every slice. Click one in the legend to pick it out everywhere."];
  if (!panels.length && data.layouts.length) {
    panels = data.slices.map(({ name }, place) => ({ title: name, places: data.layouts[0], first: 0, layer, slice: place + 1 }));
    remarks.push("The spots have no positions, so their UMAP stands in for the tissue.");
  }
  if (!panels.length) return;
  if (shownSpots < totalSpots) remarks.push(`The figures show a random ${number(shownSpots)} of the spots.`);
  const option = (own) => html("option", { value: layers.indexOf(own) }, own.title);
  const groups = [...new Set(layers.map((own) => own.group).filter((group) => group != null))];
  const menu = html("select", { id: "colour", change: () => choose({ layer: layers[menu.value] }) },
    layers.filter((own) => own.group == null && !data.columns.includes(own)).map(option),
    data.columns.length > 0 && html("optgroup", { label: "Your columns" }, data.columns.map(option)),
    groups.map((group) => html("optgroup", { label: `Markers of domain ${group}` }, layers.filter((own) => own.group === group).map(option))));
  follow(() => (menu.value = layers.indexOf(state.layer)));
  section("slices", "Slices", note(remarks.join(" ")),
    html("div", { class: "controls" }, html("label", { for: "colour" }, "Colour by"), menu, legend(layer)), dotFigure("slices", panels));
}

function showUmaps() {
  if (!data.layouts.length) return;
  const stages = data.layouts.map((places, before) => [before ? "Before" : "After", places]).reverse();
  const shown = [bySlice, domains].filter(Boolean);
  const panels = shown.flatMap((own) => stages.map(([stage, places]) => ({ title: `${stage}, by ${own.key}`, places, first: 0, layer: () => own })));
  section("integration", "Integration", note("UMAP of the spots before and after integration. Afterwards the slices should mix, and the domains stay apart."),
    html("div", { class: "row" }, shown.map((own) => html("div", { class: "wide" }, legend(() => own, own.title)))), dotFigure("umap", panels));
}

function showComposition() {
  if (!domains) return;
  const choice = tables.choice?.length > 1 && [
    html("h3", {}, "The number of domains"),
    note("None was given. The merit of a number is how much better it fits than one domain, less a price for each further domain; the highest was taken."),
    chart("number-of-domains", () => curves([{ title: "Merit", points: tables.choice.map((row) => [row.domains, row.merit]) }], "domains", { width: 420 })),
  ];
  section("composition", "Composition", html("div", { class: "row" },
    html("div", { class: "wide" }, note("The share of each slice that each domain takes."), chart("composition", composition), choice),
    tables.lineage?.length > 0 && html("div", {}, note("PAGA's tree (dark) and its strongest other links."), chart("lineage", lineageGraph))));
}

function showScores() {
  const found = Object.keys(SCORES).map((metric) => tables.metrics?.find((row) => row.metric === metric && row.value != null)).filter(Boolean);
  if (!found.length) return;
  const rows = found.map(({ metric, value }) => [SCORES[metric][0], value.toFixed(3), bar(value), html("span", { class: "note" }, SCORES[metric][1])]);
  const unlabelled = data.classes.some((own) => own.key === "label") ? "" : " Most scores need labels, and none were given.";
  section("scores", "Scores", note(`Pooled over the slices; higher is better. metrics.parquet has them all, slice by slice too.${unlabelled}`), table(null, rows));
}

/** For each domain, the commonest given label and its share of the labelled spots. */
function leadingLabels() {
  const given = data.classes.find((own) => own.key === "label");
  if (!given || !domains) return [];
  const [own, tallies] = [unpack(domains.values), domains.names.map(() => new Uint32Array(given.names.length))];
  unpack(given.values).forEach((code, spot) => code && own[spot] && tallies[own[spot] - 1][code - 1]++);
  return tallies.map((tally) => {
    const [most, total] = [Math.max(...tally), tally.reduce((sum, count) => sum + count, 0)];
    return total > 0 && `${Math.round((100 * most) / total)}% ${clip(given.names[tally.indexOf(most)], 40)}`;
  });
}

/** Each domain's best few markers that the page has values of: genes, if there are any. */
function markerFigure() {
  if (!domains) return null;
  const [rows, each] = [tables.geneMarkers ?? tables.markers ?? [], Math.min(Math.max(Math.floor(64 / domains.names.length), 1), 5)];
  const best = (group) => rows.filter((row) => row.group === group).map((row) => markerLayer(row.feature)).filter(Boolean).slice(0, each);
  const shown = [...new Set(domains.names.flatMap(best))];
  // The page of a very large study has room for too few.
  return 2 * shown.length >= domains.names.length && [chart("markers", () => dotPlot(shown)),
    note("A dot's area is the share of the domain's spots that have the marker. Its colour runs from the lowest mean of any domain (pale) to the highest (dark).")];
}

const markerLayer = (feature) => layers.find((own) => own.group != null && own.key === feature);

function showFindings() {
  const { markers, geneMarkers, motifEnrichment, terms, motifs } = tables;
  const all = [markers, geneMarkers, motifEnrichment, terms].flatMap((rows) => rows ?? []);
  if (![markers, geneMarkers, motifEnrichment, terms].some(Boolean)) return;
  const chip = ({ feature, log2_fold_change, adjusted_p }) => {
    const layer = markerLayer(feature);
    const title = `log2 fold change ${number(log2_fold_change, 2)}, adjusted p ${pValue(adjusted_p)}`;
    return html("button", layer ? { title, click: () => showOnSlices(layer) } : { title, disabled: "" }, feature);
  };
  const leading = leadingLabels();
  const card = (group) => {
    const own = (rows) => rows.filter((row) => row.group === group);
    const part = (title, rows, show) => rows && [html("h4", {}, title), own(rows).length ? show(own(rows)) : note("None is significant.")];
    const enriched = (name) => (rows) => table(null, rows.map((row) => [row[name], `${number(row.fold_enrichment, 2)}×, p ${pValue(row.adjusted_p)}`]));
    const significant = (rows) => rows?.filter((row) => row.adjusted_p < 0.05);
    const code = (domains?.names.indexOf(group) ?? -1) + 1;
    const likeness = leading[code - 1] && html("span", { class: "note", title: "The commonest given label" }, leading[code - 1]);
    const box = html("div", { class: "card" }, html("h3", {}, code ? [swatch(domains?.colours[code] ?? colourOf(code - 1)), "Domain "] : null, group, likeness),
      part(geneMarkers ? "Peaks" : "Markers", markers, (rows) => rows.slice(0, geneMarkers ? 4 : 10).map(chip)), part("Genes", geneMarkers, (rows) => rows.map(chip)),
      part("Motifs", significant(motifEnrichment), enriched("name")), part("Gene sets", significant(terms), enriched("term")));
    follow(() => box.classList.toggle("faded", isFaded(domains, code)));
    return box;
  };
  const groups = [...new Set([...(domains?.names ?? []), ...all.map((row) => row.group)])];
  section("markers", "Markers", note("Each domain's best markers, and what is enriched among them, with adjusted p. Click a marker to see it on the slices."),
    markerFigure(), html("div", { class: "cards" }, groups.map(card)),
    motifs && [html("h3", {}, "The motifs that vary most between spots"), note("chromVAR's variability: about 1 for a motif that does not matter."),
      table(["Motif", "Name", "Peaks", "Variability", ""], motifs.map((row) => [row.motif, row.name, number(row.peaks), number(row.variability), bar(row.variability / motifs[0].variability)]))]);
}

function showQuality() {
  if (!tables.qc) return;
  const value = (slice, metric) => tables.qc.find((row) => row.sample === slice.name && row.metric === metric)?.value;
  const metrics = Object.keys(QUALITY).filter((metric) => data.slices.some((slice) => value(slice, metric) != null));
  const points = tables.qc.filter((row) => row.component != null && row.component <= 30).map((row) => [row.component, row.value ?? 0]);
  section("quality", "Quality", note("Each slice's median spot. A slice far below the others, or with stripes, deserves a look: colour the maps by depth."),
    html("div", { class: "row" },
      html("div", { class: "wide scroll" }, table(["Slice", ...metrics.map((metric) => QUALITY[metric])],
        data.slices.map((slice) => [slice.name, ...metrics.map((metric) => number(value(slice, metric)))]))),
      points.length > 0 && chart("depth-correlation", () => curves([{ title: "Correlation with depth", points }], "component", { stems: true, range: [-1, 1], width: 380 }))));
}

function showTraining() {
  if (!tables.losses?.length) return;
  const names = Object.keys(tables.losses[0]).filter((name) => !["step", "round", "stage"].includes(name));
  const points = (name) => tables.losses.map((row, place) => [row.step ?? row.round ?? place + 1, row[name]]).filter(([, value]) => value != null);
  const series = names.map((name) => ({ title: name.replaceAll("_", " "), points: points(name) })).filter((own) => own.points.length);
  if (!series.length) return;
  const [across, remark] = names.includes("mismatch")
    ? ["round", "The mismatch between the slices in each round of alignment. It should fall and level off."]
    : ["step", "The losses, unweighted. Each should level off; a jump marks the start of a new stage."];
  section("training", "Training", note(remark), chart("losses", () => curves(series, across, { width: series.length > 2 ? 205 : 420 })));
}

function methodsText() {
  const { train, "find-markers": markers, "find-domains": clustering } = data.settings;
  const models = {
    instinct: "INSTINCT (Liu et al. 2025, Nature Communications 16, 1247), a graph attention autoencoder with adversarial translation between slices",
    spatialign: "spatiAlign (Zhang et al. 2024, GigaScience 13, giae042), a contrastive graph autoencoder",
    weave: "sliceweave's method weave, in which the components are freed of depth, " +
      (train?.reach > 0 ? "reduced to the axes that neighbouring spots agree on, smoothed over neighbours, " : "") +
      "and aligned between slices by affine maps fitted on mutual nearest neighbours",
  };
  const clusterer = clustering?.clustering === "mixture" ? ` by a tied Gaussian mixture${clustering["spatial-prior"] > 0 ? " with a Potts prior" : ""}` : "";
  return [
    `${number(totalSpots)} spots in ${data.slices.length} slice${data.slices.length > 1 ? "s" : ""} were analysed with sliceweave ${data.version}.`,
    data.settings["apply-model"] ? "They were counted on the features of a saved model, projected with its loadings, aligned to its spots, and given its domains." :
      data.settings["tfidf-pca"] && `Counts on the features that the slices share were normalised (TF-IDF for peaks, log-normalisation for genes) and reduced to at most ${data.settings["tfidf-pca"].components} principal components.`,
    train && `The slices were integrated by ${models[train.method]} (seed ${train.seed}).`,
    domains && clustering && `The embedding was clustered into ${domains.names.length} domains${clusterer}.`,
    data.layouts.length > 0 && "It was laid out by UMAP (McInnes et al. 2018, arXiv:1802.03426).",
    markers && `Markers were found by ${markers["within-slices"] ? "a quasi-Poisson score test of shares, stratified by slice (Mantel and Haenszel 1959)," : "Wilcoxon's rank-sum test"} with Benjamini and Hochberg's adjustment.`,
    data.differences.features && "Conditions were compared on counts summed by subject and domain, normalised by TMM (Robinson and Oshlack 2010, Genome Biology 11, R25), with a quasi-likelihood F-test (Lund et al. 2012, Statistical Applications in Genetics and Molecular Biology 11, 8), and the domains' shares with a moderated t-test (Smyth 2004, ibid. 3, 3).",
    data.settings["score-genes"] && "Gene activity follows ArchR's model (Granja et al. 2021, Nature Genetics 53, 403).",
    tables.motifs && "Motif deviations follow chromVAR (Schep et al. 2017, Nature Methods 14, 975).",
    (tables.terms || tables.motifEnrichment) && `Enrichment among markers was tested by the hypergeometric test${data.settings["score-motifs"]?.["matched-peaks"] ? ", for motifs against peaks matched for GC content, depth and width" : ""}.`,
    tables.lineage && "Domains were linked by PAGA (Wolf et al. 2019, Genome Biology 20, 59).",
    data.measures.some((own) => own.key === "pseudotime") && `Pseudotime is from CytoTRACE (Gulati et al. 2020, Science 367, 405)${data.settings["trace-lineage"]?.["equal-depth"] ? ", with all spots at a common depth" : ""}.`,
    tables.metrics && "Integration scores follow scIB (Luecken et al. 2022, Nature Methods 19, 41).",
  ].filter(Boolean).join(" ");
}

function showMethods() {
  const listed = (own) => Object.entries(own).filter(([, value]) => value != null && value.length !== 0).map(([key, value]) => `${key}: ${value}`).join("; ");
  section("methods", "Methods", html("p", {}, methodsText()),
    html("details", {}, html("summary", {}, "Settings"), table(null, Object.entries(data.settings).map(([stage, own]) => [stage, listed(own)]))));
}

const totalSpots = data.slices.reduce((sum, slice) => sum + slice.spots, 0);
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
document.title = document.querySelector("h1").textContent = data.title;
document.getElementById("summary").textContent = [
  counted(data.slices.length, "slice"), counted(totalSpots, "spot"), domains && counted(domains.names.length, "domain"),
  data.warnings.length ? counted(data.warnings.length, "warning") : "no warnings", `sliceweave ${data.version}`,
].filter(Boolean).join(" · ");
[showWarnings, showMaps, showUmaps, showComposition, showConditions, showScores, showFindings, showQuality, showTraining, showMethods].forEach((show) => show());
document.body.dataset.drawn = "true";
