# Written by `make workflows` from src/pipeline/. Edits here are lost.
# From the components to the domains.


rule import_labels:
    input:
        spots=first_of(given("embedding"), result("pca")),
        sources=of_all_slices(cell("labels")),
        settings=settings_file("import-labels"),
        began=began(),
    output:
        labels="<results>/labels.parquet",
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
        **requests(
            minutes=30,
            base_mb=100,
            spots=5,
        ),
    params:
        settings=settings_text("import-labels"),
        sources=named_files("labels"),
        subset=named_text_flags("subset", "subset"),
        files=input_flags(but=["sources"]),
        spots_stamp=stamp(first_of(given("embedding"), result("pca"))),
        sources_stamp=stamp(of_all_slices(cell("labels"))),
        order=lambda wildcards: list(slices()),
    shell:
        "import-labels --config={input.settings:q} --threads={threads}"
        " {params.subset}"
        " {params.files}"
        " --output={output.labels:q}"
        " -- {params.sources}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule import_obs:
    input:
        spots=first_of(given("embedding"), result("pca")),
        matrices=of_all_slices(cell("matrix")),
        settings=settings_file("import-obs"),
        began=began(),
    output:
        obs="<results>/obs.parquet",
    log:
        "<logs>/import-obs.log",
    benchmark:
        "<benchmarks>/import-obs.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 2
    resources:
        **requests(
            minutes=30,
            base_mb=150,
            spots=18.8,
            matrices=5.7,
        ),
    params:
        settings=settings_text("import-obs"),
        matrices=named_files("matrix"),
        subset=named_text_flags("subset", "subset"),
        files=input_flags(but=["matrices"]),
        spots_stamp=stamp(first_of(given("embedding"), result("pca"))),
        matrices_stamp=stamp(of_all_slices(cell("matrix"))),
        order=lambda wildcards: list(slices()),
    shell:
        "import-obs --config={input.settings:q} --threads={threads}"
        " {params.subset}"
        " {params.files}"
        " --output={output.obs:q}"
        " -- {params.matrices}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


if not has("graph"):

    rule build_graph:
        input:
            input=first_of(given("embedding"), result("pca")),
            settings=settings_file("build-graph"),
            began=began(),
        output:
            graph="<results>/graph.parquet",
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
            **requests(
                minutes=30,
                base_mb=250,
                input=10.7,
            ),
        params:
            settings=settings_text("build-graph"),
            files=input_flags(),
            input_stamp=stamp(first_of(given("embedding"), result("pca"))),
        shell:
            "build-graph --config={input.settings:q} --threads={threads}"
            " {params.files}"
            " --output={output.graph:q}"
            " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


if not has("model", "embedding"):

    rule train:
        input:
            input=when("trains_on_components", result("pca")),
            graph=result("graph"),
            counts=when("trains_on_counts", of_all_slices(result("counts"))),
            design=when("trains_on_conditions", of_plan("conditions.csv")),
            settings=settings_file("train"),
            began=began(),
        output:
            embedding="<results>/embedding.parquet",
            losses="<results>/losses.parquet",
            adjusted=directory("<results>/adjusted") if has("adjusted") else [],
            weights=touch("<results>/.optional/weights.safetensors"),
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
            **requests(
                minutes=240,
                base_mb=1600,
                input=31.9,
                graph=31.9,
                counts=58.9,
            ),
        params:
            settings=settings_text("train"),
            files=input_flags(but=["counts"]),
            adjusted=output_flag("adjusted", "adjusted"),
            weights=output_flag("weights", "weights"),
            input_stamp=stamp(when("trains_on_components", result("pca"))),
            graph_stamp=stamp(result("graph")),
            design_stamp=stamp(when("trains_on_conditions", of_plan("conditions.csv"))),
            order=lambda wildcards: list(slices()),
        shell:
            "train --config={input.settings:q} --threads={threads}"
            " {params.files}"
            " --output={output.embedding:q}"
            " --losses={output.losses:q}"
            " {params.adjusted}"
            " {params.weights}"
            " -- {input.counts:q}"
            " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule keep_weights:
    input:
        "<results>/.optional/weights.safetensors",
    output:
        "<results>/weights.safetensors",
    log:
        "<logs>/keep-weights.log",
    benchmark:
        "<benchmarks>/keep-weights.tsv"
    localrule: True
    conda:
        environment
    container:
        IMAGE
    shell:
        "cp -- {input:q} {output:q} 2> {log:q}"


if has("model"):

    rule apply_model:
        input:
            model=given("model"),
            input=result("pca"),
            graph=result("graph"),
            settings=settings_file("apply-model"),
            began=began(),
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
            **requests(
                minutes=60,
                base_mb=350,
                model=6,
                input=12.4,
                graph=12.4,
            ),
        params:
            settings=settings_text("apply-model"),
            files=input_flags(),
            model_stamp=stamp(given("model")),
            input_stamp=stamp(result("pca")),
            graph_stamp=stamp(result("graph")),
        shell:
            "apply-model --config={input.settings:q} --threads={threads}"
            " {params.files}"
            " --output={output.embedding:q}"
            " --domains={output.domains:q}"
            " --annotations={output.annotations:q}"
            " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


if not has("model"):

    rule find_domains:
        input:
            input=result("embedding"),
            labels="<results>/labels.parquet",
            graph=result("graph"),
            settings=settings_file("find-domains"),
            began=began(),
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
            **requests(
                minutes=60,
                base_mb=350,
                input=14.4,
                labels=14.4,
                graph=14.4,
            ),
        params:
            settings=settings_text("find-domains"),
            files=input_flags(),
            input_stamp=stamp(result("embedding")),
            graph_stamp=stamp(result("graph")),
        shell:
            "find-domains --config={input.settings:q} --threads={threads}"
            " {params.files}"
            " --output={output.domains:q}"
            " --levels={output.levels:q}"
            " --choice={output.choice:q}"
            " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


if not has("model"):

    rule annotate:
        input:
            input=result("embedding"),
            labels="<results>/labels.parquet",
            settings=settings_file("annotate"),
            began=began(),
        output:
            annotations="<results>/annotations.parquet",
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
            **requests(
                minutes=30,
                base_mb=300,
                input=9.4,
                labels=9.4,
            ),
        params:
            settings=settings_text("annotate"),
            files=input_flags(),
            input_stamp=stamp(result("embedding")),
        shell:
            "annotate --config={input.settings:q} --threads={threads}"
            " {params.files}"
            " --output={output.annotations:q}"
            " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule export_model:
    input:
        input=result("embedding"),
        labels="<results>/labels.parquet",
        domains="<results>/domains.parquet",
        projection="<results>/.optional/projection.safetensors",
        weights="<results>/.optional/weights.safetensors",
        settings=settings_file("export-model"),
        began=began(),
    output:
        model="<results>/model.safetensors",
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
        **requests(
            minutes=30,
            base_mb=300,
            input=6.9,
            labels=6.9,
            domains=6.9,
            projection=9,
            weights=9,
        ),
    params:
        settings=settings_text("export-model"),
        files=input_flags(),
        input_stamp=stamp(result("embedding")),
    shell:
        "export-model --config={input.settings:q} --threads={threads}"
        " {params.files}"
        " --output={output.model:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule evaluate:
    input:
        input=result("embedding"),
        labels="<results>/labels.parquet",
        domains="<results>/domains.parquet",
        graph=result("graph"),
        before=result("pca"),
        settings=settings_file("evaluate"),
        began=began(),
    output:
        metrics="<results>/metrics.parquet",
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
        **requests(
            minutes=60,
            base_mb=350,
            input=25.7,
            labels=25.7,
            domains=25.7,
            graph=25.7,
            before=25.7,
        ),
    params:
        settings=settings_text("evaluate"),
        files=input_flags(),
        input_stamp=stamp(result("embedding")),
        graph_stamp=stamp(result("graph")),
        before_stamp=stamp(result("pca")),
    shell:
        "evaluate --config={input.settings:q} --threads={threads}"
        " {params.files}"
        " --output={output.metrics:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"
