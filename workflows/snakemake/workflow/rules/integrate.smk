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


if TRAINS:

    rule train:
        input:
            pca=with_step("train_on_counts", [], table("pca")),
            counts=training_counts,
            graph=table("graph"),
            settings=settings_file("train"),
        output:
            embedding="<results>/embedding.parquet",
            losses="<results>/losses.parquet",
            weights=touch(model_part("weights")) if INTERPRETS else [],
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
            weights=model_part_flag("weights"),
        shell:
            "train --config={input.settings:q} --threads={threads}"
            " {params.files} {params.weights} --graph={input.graph:q}"
            " --output={output.embedding:q} --losses={output.losses:q}"
            " -- {input.counts:q} 2> {log:q}"


if APPLIES:

    rule apply_model:
        input:
            model=given("model"),
            input=table("pca"),
            graph=table("graph"),
            settings=settings_file("apply-model"),
        output:
            embedding="<results>/embedding.parquet",
            domains="<results>/domains.parquet",
            annotations="<results>/annotations.parquet",
        log:
            "<logs>/apply-model.log",
        benchmark:
            "<benchmarks>/apply-model.tsv"
        conda:
            environment
        container:
            IMAGE
        threads: 4
        resources:
            **requests("medium"),
        params:
            settings=settings_text("apply-model"),
            files=named_inputs,
        shell:
            "apply-model --config={input.settings:q} --threads={threads}"
            " {params.files} --output={output.embedding:q} --domains={output.domains:q}"
            " --annotations={output.annotations:q} 2> {log:q}"

else:

    rule find_domains:
        input:
            embedding=table("embedding"),
            labels="<results>/labels.parquet",
            graph=table("graph"),
            settings=settings_file("find-domains"),
        output:
            domains="<results>/domains.parquet",
            levels="<results>/levels.parquet",
            choice="<results>/choice.parquet",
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
            " --graph={input.graph:q} --output={output.domains:q}"
            " --levels={output.levels:q} --choice={output.choice:q} 2> {log:q}"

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


if INTERPRETS:

    rule export_model:
        input:
            input=table("embedding"),
            labels="<results>/labels.parquet",
            domains="<results>/domains.parquet",
            projection=model_part("projection"),
            weights=model_part("weights"),
            settings=settings_file("export-model"),
        output:
            model="<results>/model.safetensors",
            projection="<results>/projection.safetensors",
            weights="<results>/weights.safetensors",
        log:
            "<logs>/export-model.log",
        benchmark:
            "<benchmarks>/export-model.tsv"
        conda:
            environment
        container:
            IMAGE
        threads: 2
        resources:
            **requests("low"),
        params:
            settings=settings_text("export-model"),
            files=named_inputs,
        shell:
            "export-model --config={input.settings:q} --threads={threads}"
            " {params.files} --output={output.model:q} 2> {log:q}"
            " && cp -- {input.projection:q} {output.projection:q} 2>> {log:q}"
            " && cp -- {input.weights:q} {output.weights:q} 2>> {log:q}"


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
