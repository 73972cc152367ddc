# From the domains to their peaks, genes, motifs and terms, as in src/driver/tasks/interpretation.rs.


rule import_rna:
    input:
        matrix=sheet_file("rna"),
        settings=settings_file("import-slice"),
    output:
        directory("<results>/rna/{sample}.slice"),
    log:
        "<logs>/import-rna/{sample}.log",
    benchmark:
        "<benchmarks>/import-rna/{sample}.tsv"
    wildcard_constraints:
        sample="[^/]+",
    conda:
        environment
    container:
        IMAGE
    threads: 2
    resources:
        **requests("low"),
    params:
        settings=settings_text("import-slice"),
        subset=subset_flag,
        files=named_inputs,
    shell:
        "import-slice --config={input.settings:q} --threads={threads}"
        " --sample={wildcards.sample:q} {params.subset} --paired-rna"
        " {params.files} --output={output:q} 2> {log:q}"


rule score_genes:
    input:
        gtf=given("gtf"),
        slice="<results>/counts/{sample}.counts",
        fragments=sheet_file("fragments"),
        settings=settings_file("score-genes"),
    output:
        directory("<results>/gene-scores/{sample}.values"),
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
        **requests("medium"),
    params:
        settings=settings_text("score-genes"),
        files=named_inputs,
    shell:
        "score-genes --config={input.settings:q} --threads={threads}"
        " {params.files} --output={output:q} 2> {log:q}"


rule find_markers:
    input:
        groups="<results>/domains.parquet",
        counts=all_counts,
        settings=settings_file("find-markers"),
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
        **requests("medium"),
    params:
        settings=settings_text("find-markers"),
        files=named_inputs,
    shell:
        "find-markers --config={input.settings:q} --threads={threads}"
        " {params.files} --output={output.markers:q} --tested={output.tested:q}"
        " -- {input.counts:q} 2> {log:q}"


use rule find_markers as find_gene_markers with:
    input:
        groups="<results>/domains.parquet",
        counts=gene_folders,
        settings=settings_file("find-markers"),
    output:
        markers="<results>/gene-markers.parquet",
        tested="<results>/tested-genes.parquet",
    log:
        "<logs>/find-gene-markers.log",
    benchmark:
        "<benchmarks>/find-gene-markers.tsv"


rule score_motifs:
    input:
        genome=given("genome"),
        motifs=given("motifs"),
        groups="<results>/domains.parquet",
        markers="<results>/markers.parquet",
        counts=all_counts,
        settings=settings_file("score-motifs"),
    output:
        motifs="<results>/motifs.parquet",
        deviations="<results>/deviations.parquet",
        enrichment="<results>/motif-enrichment.parquet",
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
        **requests("high"),
    params:
        settings=settings_text("score-motifs"),
        files=named_inputs,
    shell:
        "score-motifs --config={input.settings:q} --threads={threads}"
        " {params.files} --output={output.motifs:q} --deviations={output.deviations:q}"
        " --enrichment={output.enrichment:q} -- {input.counts:q} 2> {log:q}"


rule enrich_terms:
    input:
        markers=with_step("gene_markers", table("gene-markers"), table("markers")),
        tested=with_step("gene_markers", table("tested-genes"), table("tested")),
        gene_sets=given("gene_sets"),
        settings=settings_file("enrich-terms"),
    output:
        "<results>/terms.parquet",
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
        **requests("low"),
    params:
        settings=settings_text("enrich-terms"),
        files=named_inputs,
    shell:
        "enrich-terms --config={input.settings:q} --threads={threads}"
        " {params.files} --output={output:q} 2> {log:q}"


rule export_peaks:
    input:
        markers="<results>/markers.parquet",
        tested="<results>/tested.parquet",
        chain=given("chain"),
        bim=BIM,
        settings=settings_file("export-peaks"),
    output:
        directory("<results>/peak-sets"),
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
        **requests("medium"),
    params:
        settings=settings_text("export-peaks"),
        files=named_inputs,
        order=BIM,
    shell:
        "export-peaks --config={input.settings:q} --threads={threads}"
        " {params.files} --outdir={output:q} 2> {log:q}"
