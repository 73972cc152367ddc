# Written by `make workflows` from src/pipeline/. Edits here are lost.
# From the domains to what they mean.


rule score_genes:
    input:
        slice="<results>/counts/{sample}.counts",
        fragments=cell("fragments"),
        gtf=given("gtf"),
        settings=settings_file("score-genes"),
        began=began(),
    output:
        gene_scores=directory("<results>/gene-scores/{sample}.values"),
    log:
        "<logs>/score-genes/{sample}.log",
    benchmark:
        "<benchmarks>/score-genes/{sample}.tsv"
    wildcard_constraints:
        sample="[^/]+",
    conda:
        environment
    container:
        IMAGE
    threads: 4
    resources:
        **requests(
            minutes=60,
            base_mb=350,
            slice=15.4,
            fragments=0.4,
            gtf=0.4,
        ),
    params:
        settings=settings_text("score-genes"),
        files=input_flags(),
        fragments_stamp=stamp(cell("fragments")),
        gtf_stamp=stamp(given("gtf")),
    shell:
        "score-genes --config={input.settings:q} --threads={threads}"
        " {params.files}"
        " --output={output.gene_scores:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule find_markers:
    input:
        folders=of_all_slices(result("counts")),
        groups="<results>/domains.parquet",
        settings=settings_file("find-markers"),
        began=began(),
    output:
        markers="<results>/markers.parquet",
        tested="<results>/tested.parquet",
    log:
        "<logs>/find-markers.log",
    benchmark:
        "<benchmarks>/find-markers.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 4
    resources:
        **requests(
            minutes=60,
            base_mb=700,
            folders=15.4,
            groups=6.9,
        ),
    params:
        settings=settings_text("find-markers"),
        files=input_flags(but=["folders"]),
        order=lambda wildcards: list(slices()),
    shell:
        "find-markers --config={input.settings:q} --threads={threads}"
        " {params.files}"
        " --output={output.markers:q}"
        " --tested={output.tested:q}"
        " -- {input.folders:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule find_gene_markers:
    input:
        folders=of_all_slices(result("rna"), result("gene_scores")),
        groups="<results>/domains.parquet",
        settings=settings_file("find-markers"),
        began=began(),
    output:
        markers="<results>/gene-markers.parquet",
        tested="<results>/tested-genes.parquet",
    log:
        "<logs>/find-gene-markers.log",
    benchmark:
        "<benchmarks>/find-gene-markers.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 4
    resources:
        **requests(
            minutes=60,
            base_mb=700,
            folders=15.4,
            groups=6.9,
        ),
    params:
        settings=settings_text("find-markers"),
        files=input_flags(but=["folders"]),
        order=lambda wildcards: list(slices()),
    shell:
        "find-markers --config={input.settings:q} --threads={threads}"
        " {params.files}"
        " --output={output.markers:q}"
        " --tested={output.tested:q}"
        " -- {input.folders:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule score_motifs:
    input:
        counts=of_all_slices(result("counts")),
        genome=given("genome"),
        motifs=given("motifs"),
        groups="<results>/domains.parquet",
        markers="<results>/markers.parquet",
        settings=settings_file("score-motifs"),
        began=began(),
    output:
        motifs="<results>/motifs.parquet",
        deviations="<results>/deviations.parquet",
        enrichment="<results>/motif-enrichment.parquet",
        matches=touch("<results>/.optional/motif-matches.parquet"),
    log:
        "<logs>/score-motifs.log",
    benchmark:
        "<benchmarks>/score-motifs.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 8
    resources:
        **requests(
            minutes=240,
            base_mb=1000,
            counts=1.9,
            groups=6.9,
            markers=6.9,
        ),
    params:
        settings=settings_text("score-motifs"),
        files=input_flags(but=["counts"]),
        matches=output_flag("matches", "motif_matches"),
        genome_stamp=stamp(given("genome")),
        motifs_stamp=stamp(given("motifs")),
        order=lambda wildcards: list(slices()),
    shell:
        "score-motifs --config={input.settings:q} --threads={threads}"
        " {params.files}"
        " --output={output.motifs:q}"
        " --deviations={output.deviations:q}"
        " --enrichment={output.enrichment:q}"
        " {params.matches}"
        " -- {input.counts:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule keep_motif_matches:
    input:
        "<results>/.optional/motif-matches.parquet",
    output:
        "<results>/motif-matches.parquet",
    log:
        "<logs>/keep-motif-matches.log",
    benchmark:
        "<benchmarks>/keep-motif-matches.tsv"
    localrule: True
    conda:
        environment
    container:
        IMAGE
    shell:
        "cp -- {input:q} {output:q} 2> {log:q}"


rule enrich_terms:
    input:
        markers=first_of(result("gene_markers"), result("markers")),
        tested=first_of(result("tested_genes"), result("tested")),
        gene_sets=given("gene_sets"),
        settings=settings_file("enrich-terms"),
        began=began(),
    output:
        terms="<results>/terms.parquet",
    log:
        "<logs>/enrich-terms.log",
    benchmark:
        "<benchmarks>/enrich-terms.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 1
    resources:
        **requests(
            minutes=30,
            base_mb=250,
            markers=6.9,
            tested=6.9,
            gene_sets=15,
        ),
    params:
        settings=settings_text("enrich-terms"),
        files=input_flags(),
        gene_sets_stamp=stamp(given("gene_sets")),
    shell:
        "enrich-terms --config={input.settings:q} --threads={threads}"
        " {params.files}"
        " --output={output.terms:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule compare_conditions:
    input:
        counts=of_all_slices(result("counts")),
        design=result("design"),
        groups="<results>/domains.parquet",
        genes=of_all_slices(result("rna"), result("gene_scores")),
        gene_sets=given("gene_sets"),
        motifs=result("motifs"),
        deviations=result("deviations"),
        matches=result("motif_matches"),
        settings=settings_file("compare-conditions"),
        began=began(),
    output:
        differences="<results>/differences.parquet",
        abundance="<results>/abundance.parquet",
        pseudobulk=directory("<results>/pseudobulk"),
        gene_differences=touch("<results>/.optional/gene-differences.parquet"),
        motif_differences=(
            "<results>/motif-differences.parquet" if has("genome") else []
        ),
        enriched_terms=(
            "<results>/difference-terms.parquet" if has("gene_sets") else []
        ),
        enriched_motifs=(
            "<results>/difference-motif-enrichment.parquet" if has("genome") else []
        ),
    log:
        "<logs>/compare-conditions.log",
    benchmark:
        "<benchmarks>/compare-conditions.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 8
    resources:
        **requests(
            minutes=240,
            base_mb=700,
            counts=1.9,
            design=6.9,
            groups=6.9,
            genes=1.9,
            motifs=6.9,
            deviations=6.9,
            matches=6.9,
        ),
    params:
        settings=settings_text("compare-conditions"),
        files=input_flags(but=["counts"]),
        gene_differences=output_flag("gene_differences", "gene_differences"),
        motif_differences=output_flag("motif_differences", "motif_differences"),
        enriched_terms=output_flag("enriched_terms", "difference_terms"),
        enriched_motifs=output_flag("enriched_motifs", "difference_motif_enrichment"),
        gene_sets_stamp=stamp(given("gene_sets")),
        order=lambda wildcards: list(slices()),
    shell:
        "compare-conditions --config={input.settings:q} --threads={threads}"
        " {params.files}"
        " --output={output.differences:q}"
        " --abundance={output.abundance:q}"
        " --pseudobulk={output.pseudobulk:q}"
        " {params.gene_differences}"
        " {params.motif_differences}"
        " {params.enriched_terms}"
        " {params.enriched_motifs}"
        " -- {input.counts:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule keep_gene_differences:
    input:
        "<results>/.optional/gene-differences.parquet",
    output:
        "<results>/gene-differences.parquet",
    log:
        "<logs>/keep-gene-differences.log",
    benchmark:
        "<benchmarks>/keep-gene-differences.tsv"
    localrule: True
    conda:
        environment
    container:
        IMAGE
    shell:
        "cp -- {input:q} {output:q} 2> {log:q}"


rule export_peaks:
    input:
        markers="<results>/markers.parquet",
        tested="<results>/tested.parquet",
        chain=given("chain"),
        bim=given("bim"),
        settings=settings_file("export-peaks"),
        began=began(),
    output:
        peak_sets=directory("<results>/peak-sets"),
    log:
        "<logs>/export-peaks.log",
    benchmark:
        "<benchmarks>/export-peaks.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 4
    resources:
        **requests(
            minutes=60,
            base_mb=350,
            markers=6.9,
            tested=6.9,
            chain=12,
            bim=12,
        ),
    params:
        settings=settings_text("export-peaks"),
        files=input_flags(),
        chain_stamp=stamp(given("chain")),
        bim_stamp=stamp(given("bim")),
    shell:
        "export-peaks --config={input.settings:q} --threads={threads}"
        " {params.files}"
        " --outdir={output.peak_sets:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule trace_lineage:
    input:
        input=result("embedding"),
        groups="<results>/domains.parquet",
        folders=of_all_slices(result("counts")),
        settings=settings_file("trace-lineage"),
        began=began(),
    output:
        lineage="<results>/lineage.parquet",
        pseudotime=(
            "<results>/pseudotime.parquet" if not has("pca", "embedding") else []
        ),
    log:
        "<logs>/trace-lineage.log",
    benchmark:
        "<benchmarks>/trace-lineage.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 4
    resources:
        **requests(
            minutes=60,
            base_mb=350,
            input=15.7,
            groups=15.7,
            folders=7.2,
        ),
    params:
        settings=settings_text("trace-lineage"),
        files=input_flags(but=["folders"]),
        pseudotime=output_flag("pseudotime", "pseudotime"),
        input_stamp=stamp(result("embedding")),
        order=lambda wildcards: list(slices()),
    shell:
        "trace-lineage --config={input.settings:q} --threads={threads}"
        " {params.files}"
        " --output={output.lineage:q}"
        " {params.pseudotime}"
        " -- {input.folders:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule embed_umap:
    input:
        input=result("embedding"),
        before=result("pca"),
        settings=settings_file("embed-umap"),
        began=began(),
    output:
        umap="<results>/umap.parquet",
    log:
        "<logs>/embed-umap.log",
    benchmark:
        "<benchmarks>/embed-umap.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 4
    resources:
        **requests(
            minutes=60,
            base_mb=350,
            input=17.4,
            before=17.4,
        ),
    params:
        settings=settings_text("embed-umap"),
        files=input_flags(),
        input_stamp=stamp(result("embedding")),
        before_stamp=stamp(result("pca")),
    shell:
        "embed-umap --config={input.settings:q} --threads={threads}"
        " {params.files}"
        " --output={output.umap:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule export_h5ad:
    input:
        input=result("embedding"),
        domains="<results>/domains.parquet",
        labels="<results>/labels.parquet",
        annotations="<results>/annotations.parquet",
        umap=result("umap"),
        pseudotime=result("pseudotime"),
        design=result("design"),
        obs=result("obs"),
        before=result("pca"),
        adjusted=result("adjusted"),
        counts=of_all_slices(result("counts")),
        settings=settings_file("export-h5ad"),
        began=began(),
    output:
        h5ad="<results>/integrated.h5ad",
    log:
        "<logs>/export-h5ad.log",
    benchmark:
        "<benchmarks>/export-h5ad.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 2
    resources:
        **requests(
            minutes=30,
            base_mb=400,
            input=10.7,
            domains=10.7,
            labels=10.7,
            annotations=10.7,
            umap=10.7,
            pseudotime=10.7,
            design=10.7,
            obs=10.7,
            before=10.7,
            adjusted=4.2,
            counts=4.2,
        ),
    params:
        settings=settings_text("export-h5ad"),
        adjusted=slice_flags("adjusted", ".values"),
        files=input_flags(but=["adjusted", "counts"]),
        input_stamp=stamp(result("embedding")),
        before_stamp=stamp(result("pca")),
        order=lambda wildcards: list(slices()),
    shell:
        "export-h5ad --config={input.settings:q} --threads={threads}"
        " {params.adjusted}"
        " {params.files}"
        " --output={output.h5ad:q}"
        " -- {input.counts:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule write_report:
    input:
        input=result("embedding"),
        domains="<results>/domains.parquet",
        labels="<results>/labels.parquet",
        annotations="<results>/annotations.parquet",
        umap=result("umap"),
        pseudotime=result("pseudotime"),
        lineage=result("lineage"),
        metrics="<results>/metrics.parquet",
        losses=result("losses"),
        choice=result("choice"),
        qc=result("qc"),
        references=result("references"),
        design=result("design"),
        obs=result("obs"),
        differences=result("differences"),
        gene_differences=result("gene_differences"),
        motif_differences=result("motif_differences"),
        abundance=result("abundance"),
        markers=result("markers"),
        gene_markers=result("gene_markers"),
        motifs=result("motifs"),
        motif_enrichment=result("motif_enrichment"),
        terms=result("terms"),
        genes=of_all_slices(result("rna"), result("gene_scores")),
        counts=of_all_slices(result("counts")),
        settings=settings_file("write-report"),
        began=began(),
    output:
        report="<results>/report.html",
    log:
        "<logs>/write-report.log",
    benchmark:
        "<benchmarks>/write-report.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 2
    resources:
        **requests(
            minutes=30,
            base_mb=300,
            input=10.7,
            domains=10.7,
            labels=10.7,
            annotations=10.7,
            umap=10.7,
            pseudotime=10.7,
            lineage=10.7,
            metrics=10.7,
            losses=10.7,
            choice=10.7,
            qc=10.7,
            references=10.7,
            design=10.7,
            obs=10.7,
            differences=10.7,
            gene_differences=10.7,
            motif_differences=10.7,
            abundance=10.7,
            markers=10.7,
            gene_markers=10.7,
            motifs=10.7,
            motif_enrichment=10.7,
            terms=10.7,
            genes=4.2,
            counts=4.2,
        ),
    params:
        settings=settings_text("write-report"),
        files=input_flags(but=["counts"]),
        input_stamp=stamp(result("embedding")),
        order=lambda wildcards: list(slices()),
    shell:
        "write-report --config={input.settings:q} --threads={threads}"
        " {params.files}"
        " --output={output.report:q}"
        " -- {input.counts:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"
