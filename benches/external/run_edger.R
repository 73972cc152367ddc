# edgeR's quasi-likelihood test on tables from pseudobulk/, taken as they come. The first row's condition is the baseline.
# Arguments, in threes: a path without `.counts.tsv`, a formula that ends in `condition`, and the table to write.
# Prints the seconds that each test took, without reading and writing.
suppressMessages(library(edgeR))
jobs <- matrix(commandArgs(trailingOnly = TRUE), nrow = 3)
for (job in seq_len(ncol(jobs))) {
  counts <- read.delim(paste0(jobs[1, job], ".counts.tsv"), row.names = 1)
  design <- read.delim(paste0(jobs[1, job], ".design.tsv"), row.names = 1, colClasses = "factor")
  stopifnot(identical(colnames(counts), rownames(design)))
  design$condition <- relevel(design$condition, as.character(design$condition[1]))
  model <- model.matrix(as.formula(jobs[2, job]), design)
  seconds <- system.time({
    sums <- DGEList(counts, group = design$condition)
    sums <- calcNormFactors(sums[filterByExpr(sums), , keep.lib.sizes = FALSE])
    test <- glmQLFTest(glmQLFit(estimateDisp(sums, model), model), coef = ncol(model))
    found <- topTags(test, n = Inf, sort.by = "none")$table
  })[["elapsed"]]
  write.csv(found, jobs[3, job])
  cat(seconds, "\n")
}
