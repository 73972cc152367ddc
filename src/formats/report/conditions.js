// The study's design, and what differs between its conditions.

const SIGNIFICANT = 0.05;
const signed = (value) => (value > 0 ? "+" : "") + value.toFixed(2);
const groupName = (group) => (domains?.names.includes(group) ? `Domain ${group}` : group === "all" ? "Whole tissue" : group);

function designTable() {
  const rows = data.slices.map((slice, place) => [slice.name, ...data.design.map((column) => column.cells[place] ?? "–")]);
  return html("div", { class: "scroll" }, table(["Slice", ...data.design.map((column) => column.name)], rows));
}

function abundanceTable() {
  const row = (own) => [groupName(own.group), own.condition, signed(own.log2_fold_change), own.adjusted_p == null ? "–" : pValue(own.adjusted_p)];
  return [html("h3", {}, "Abundance"), note(`Each domain's share of the tissue, against ${tables.abundance[0].baseline}.`),
    html("div", { class: "scroll" }, table(["Domain", "Condition", "log2 fold change", "Adjusted p"], tables.abundance.map(row)))];
}

/** A row for each condition and group. */
function differenceTable(title, families) {
  const row = ({ group, condition, subjects, tested, up, down, hasP, best }) => {
    const shown = best.filter((own) => !hasP || own.adjusted_p < SIGNIFICANT);
    const listed = shown.map((own) => `${own.feature} (${signed(own.log2_fold_change)})`).join(", ");
    return [groupName(group), condition, subjects.join(" and "), number(tested), hasP ? number(up) : "–", hasP ? number(down) : "–",
      hasP ? listed : html("span", { class: "note" }, `No replicates, so no test. The largest changes: ${listed}`)];
  };
  return families?.length > 0 && [html("h3", {}, title),
    html("div", { class: "scroll" }, table(["Where", "Condition", "Subjects", "Tested", "Up", "Down", "The best, with their log2 fold change"], families.map(row)))];
}

function showConditions() {
  const { features, genes, motifs } = data.differences;
  if (!features) return data.design && section("conditions", "Design", designTable());
  section("conditions", "Conditions",
    note(`Each condition against the baseline, with subjects as the replicates. Up and down count the features whose adjusted p is below ${SIGNIFICANT}; differences.parquet has every test.`),
    html("div", { class: "row" }, data.design && html("div", {}, html("h3", {}, "Design"), designTable()), tables.abundance?.length > 0 && html("div", {}, abundanceTable())),
    differenceTable(genes ? "Peaks" : "Differences", features), differenceTable("Genes", genes), differenceTable("Motifs", motifs));
}
