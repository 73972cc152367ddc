# From the principal components to the scores, as in src/driver/tasks/integration.rs.


rule import_labels:
    input:
        spots=SPOTS,
        files=label_files,
        settings=settings_file("import-labels"),
    output:
        "<results>/labels.parquet",
    log:
        "<logs>/import-labels.log",
    benchmark:
        "<benchmarks>/import-labels.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 1
    resources:
        **requests("low"),
    params:
        settings=settings_text("import-labels"),
        subsets=label_subsets,
        sources=label_sources,
    shell:
        "import-labels --config={input.settings:q} --threads={threads}"
        " {params.subsets} --spots={input.spots:q} --output={output:q}"
        " -- {params.sources:q} 2> {log:q}"


if not config.get("graph"):

    rule build_graph:
        input:
            spots=SPOTS,
            settings=settings_file("build-graph"),
        output:
            "<results>/graph.parquet",
        log:
            "<logs>/build-graph.log",
        benchmark:
            "<benchmarks>/build-graph.tsv"
        conda:
            environment
        container:
            IMAGE
        threads: 1
        resources:
            **requests("low"),
        params:
            settings=settings_text("build-graph"),
        shell:
            "build-graph --config={input.settings:q} --threads={threads}"
            " --input={input.spots:q} --output={output:q} 2> {log:q}"


if not config.get("embedding"):

    rule train:
        input:
            pca=with_step("train_on_counts", [], table("pca")),
            counts=training_counts,
            graph=table("graph"),
            settings=settings_file("train"),
        output:
            embedding="<results>/embedding.parquet",
            losses="<results>/losses.parquet",
            adjusted=directory("<results>/adjusted") if ADJUSTED else [],
        log:
            "<logs>/train.log",
        benchmark:
            "<benchmarks>/train.tsv"
        conda:
            environment
        container:
            IMAGE
        threads: 8
        resources:
            **requests("high"),
        params:
            settings=settings_text("train"),
            files=lambda wildcards, input, output: flags(
                input=input.pca, adjusted=output.adjusted
            ),
        shell:
            "train --config={input.settings:q} --threads={threads}"
            " {params.files} --graph={input.graph:q}"
            " --output={output.embedding:q} --losses={output.losses:q}"
            " -- {input.counts:q} 2> {log:q}"


rule find_domains:
    input:
        embedding=table("embedding"),
        labels="<results>/labels.parquet",
        graph=table("graph"),
        settings=settings_file("find-domains"),
    output:
        "<results>/domains.parquet",
    log:
        "<logs>/find-domains.log",
    benchmark:
        "<benchmarks>/find-domains.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 4
    resources:
        **requests("medium"),
    params:
        settings=settings_text("find-domains"),
    shell:
        "find-domains --config={input.settings:q} --threads={threads}"
        " --input={input.embedding:q} --labels={input.labels:q}"
        " --graph={input.graph:q} --output={output:q} 2> {log:q}"


rule annotate:
    input:
        embedding=table("embedding"),
        labels="<results>/labels.parquet",
        settings=settings_file("annotate"),
    output:
        "<results>/annotations.parquet",
    log:
        "<logs>/annotate.log",
    benchmark:
        "<benchmarks>/annotate.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 2
    resources:
        **requests("low"),
    params:
        settings=settings_text("annotate"),
    shell:
        "annotate --config={input.settings:q} --threads={threads}"
        " --input={input.embedding:q} --labels={input.labels:q}"
        " --output={output:q} 2> {log:q}"


rule evaluate:
    input:
        embedding=table("embedding"),
        labels="<results>/labels.parquet",
        domains="<results>/domains.parquet",
        graph=table("graph"),
        before=before,
        settings=settings_file("evaluate"),
    output:
        "<results>/metrics.parquet",
    log:
        "<logs>/evaluate.log",
    benchmark:
        "<benchmarks>/evaluate.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 4
    resources:
        **requests("medium"),
    params:
        settings=settings_text("evaluate"),
        files=optional("before"),
    shell:
        "evaluate --config={input.settings:q} --threads={threads}"
        " --input={input.embedding:q} --labels={input.labels:q}"
        " --domains={input.domains:q} --graph={input.graph:q} {params.files}"
        " --output={output:q} 2> {log:q}"
