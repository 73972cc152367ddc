# From the users' files to the principal components, as in src/driver/tasks/reduction.rs.


# A checkpoint, so that later rules can see whether the slice's content changed.
checkpoint import_slice:
    input:
        matrix=sheet_file("matrix"),
        fragments=sheet_file("tiled"),
        positions=sheet_file("positions"),
        settings=settings_file("import-slice"),
    output:
        directory("<results>/slices/{sample}.slice"),
    log:
        "<logs>/import-slice/{sample}.log",
    benchmark:
        "<benchmarks>/import-slice/{sample}.tsv"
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
        files=optional("matrix", "fragments", "positions"),
    shell:
        "import-slice --config={input.settings:q} --threads={threads}"
        " --sample={wildcards.sample:q} {params.subset} {params.files}"
        " --output={output:q} 2> {log:q}"


if INTERPRETS and not config.get("peaks"):

    rule merge_peaks:
        input:
            sources=peak_sources,
            blacklist=given("blacklist"),
            settings=settings_file("merge-peaks"),
        output:
            "<results>/peaks.parquet",
        log:
            "<logs>/merge-peaks.log",
        benchmark:
            "<benchmarks>/merge-peaks.tsv"
        conda:
            environment
        container:
            IMAGE
        threads: 2
        resources:
            **requests("low"),
        params:
            settings=settings_text("merge-peaks"),
            slices=peak_source_digests,
            files=optional("blacklist"),
            order=slice_names,
        shell:
            "merge-peaks --config={input.settings:q} --threads={threads}"
            " {params.files} --output={output:q} -- {input.sources:q} 2> {log:q}"


rule fragment_count:
    input:
        peaks=given("model") or table("peaks"),
        slice=own_slice,
        fragments=sheet_file("fragments"),
        gtf=fragments_gtf,
        settings=settings_file("fragment-count"),
    output:
        directory("<results>/counts/{sample}.counts"),
    log:
        "<logs>/fragment-count/{sample}.log",
    benchmark:
        "<benchmarks>/fragment-count/{sample}.tsv"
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
        settings=settings_text("fragment-count"),
        slice=own_slice_digest,
        files=optional("fragments", "gtf"),
    shell:
        "fragment-count --config={input.settings:q} --threads={threads}"
        " --peaks={input.peaks:q} --slice={input.slice:q} {params.files}"
        " --output={output:q} 2> {log:q}"


if REDUCES:

    rule tfidf_pca:
        input:
            counts=all_counts,
            model=given("model"),
            settings=settings_file("tfidf-pca"),
        output:
            pca="<results>/pca.parquet",
            dropped="<results>/dropped.parquet",
            qc="<results>/qc.parquet",
            projection=touch(model_part("projection")) if INTERPRETS else [],
        log:
            "<logs>/tfidf-pca.log",
        benchmark:
            "<benchmarks>/tfidf-pca.tsv"
        conda:
            environment
        container:
            IMAGE
        threads: 8
        resources:
            **requests("high"),
        params:
            settings=settings_text("tfidf-pca"),
            files=optional("model"),
            projection=model_part_flag("projection"),
            order=slice_names,
        shell:
            "tfidf-pca --config={input.settings:q} --threads={threads}"
            " --output={output.pca:q} --dropped={output.dropped:q} --qc={output.qc:q}"
            " {params.files} {params.projection} -- {input.counts:q} 2> {log:q}"
