# The layouts and the files to look at, as in src/driver/tasks/interpretation.rs.


rule trace_lineage:
    input:
        input=table("embedding"),
        groups="<results>/domains.parquet",
        counts=all_counts,
        settings=settings_file("trace-lineage"),
    output:
        lineage="<results>/lineage.parquet",
        pseudotime="<results>/pseudotime.parquet" if REDUCES else [],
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
        **requests("medium"),
    params:
        settings=settings_text("trace-lineage"),
        files=named_inputs,
        pseudotime=lambda wildcards, output: flags(pseudotime=output.pseudotime),
    shell:
        "trace-lineage --config={input.settings:q} --threads={threads}"
        " {params.files} --output={output.lineage:q} {params.pseudotime}"
        " -- {input.counts:q} 2> {log:q}"


rule embed_umap:
    input:
        input=table("embedding"),
        before=before,
        settings=settings_file("embed-umap"),
    output:
        "<results>/umap.parquet",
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
        **requests("medium"),
    params:
        settings=settings_text("embed-umap"),
        files=named_inputs,
    shell:
        "embed-umap --config={input.settings:q} --threads={threads}"
        " {params.files} --output={output:q} 2> {log:q}"


rule export_h5ad:
    input:
        input=table("embedding"),
        domains="<results>/domains.parquet",
        labels="<results>/labels.parquet",
        annotations="<results>/annotations.parquet",
        umap=[] if APPLIES else "<results>/umap.parquet",
        pseudotime="<results>/pseudotime.parquet" if INTERPRETS else [],
        before=before,
        adjusted=["<results>/adjusted"] if ADJUSTED else [],
        counts=all_counts,
        settings=settings_file("export-h5ad"),
    output:
        "<results>/integrated.h5ad",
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
        **requests("low"),
    params:
        settings=settings_text("export-h5ad"),
        files=optional(
            "input", "domains", "labels", "annotations", "umap", "pseudotime", "before"
        ),
        adjusted=adjusted_flags,
    shell:
        "export-h5ad --config={input.settings:q} --threads={threads}"
        " {params.files} {params.adjusted} --output={output:q}"
        " -- {input.counts:q} 2> {log:q}"


rule write_report:
    input:
        input=table("embedding"),
        domains="<results>/domains.parquet",
        labels="<results>/labels.parquet",
        annotations="<results>/annotations.parquet",
        umap=[] if APPLIES else "<results>/umap.parquet",
        pseudotime="<results>/pseudotime.parquet" if INTERPRETS else [],
        lineage=[] if APPLIES else "<results>/lineage.parquet",
        metrics="<results>/metrics.parquet",
        losses="<results>/losses.parquet" if TRAINS else [],
        choice=[] if APPLIES else "<results>/choice.parquet",
        qc=with_step("counts", "<results>/qc.parquet"),
        markers="<results>/markers.parquet" if INTERPRETS else [],
        gene_markers=with_step("gene_markers", "<results>/gene-markers.parquet"),
        motifs="<results>/motifs.parquet" if config.get("genome") else [],
        motif_enrichment=(
            "<results>/motif-enrichment.parquet" if config.get("genome") else []
        ),
        terms="<results>/terms.parquet" if config.get("gene_sets") else [],
        genes=gene_folders,
        counts=all_counts,
        settings=settings_file("write-report"),
    output:
        "<results>/report.html",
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
        **requests("low"),
    params:
        settings=settings_text("write-report"),
        files=named_inputs,
    shell:
        "write-report --config={input.settings:q} --threads={threads}"
        " {params.files} --output={output:q} -- {input.counts:q} 2> {log:q}"
