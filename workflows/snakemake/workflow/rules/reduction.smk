# Written by `make workflows` from src/pipeline/. Edits here are lost.
# From the users' files to the components.


rule import_design:
    input:
        input=of_plan("design.csv"),
        settings=settings_file("import-design"),
        began=began(),
    output:
        design="<results>/design.parquet",
    log:
        "<logs>/import-design.log",
    benchmark:
        "<benchmarks>/import-design.tsv"
    conda:
        environment
    container:
        IMAGE
    threads: 1
    resources:
        **requests(
            minutes=30,
            base_mb=100,
            input=30,
        ),
    params:
        settings=settings_text("import-design"),
        files=input_flags(),
        input_stamp=stamp(of_plan("design.csv")),
    shell:
        "import-design --config={input.settings:q} --threads={threads}"
        " {params.files}"
        " --output={output.design:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


checkpoint import_slice:
    input:
        matrix=cell("matrix"),
        fragments=cell("tiled"),
        positions=cell("positions"),
        settings=settings_file("import-slice"),
        began=began("import_slice"),
    output:
        slice=directory("<results>/slices/{sample}.slice"),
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
        **requests(
            minutes=30,
            base_mb=500,
            matrix=7.7,
            fragments=0.2,
            positions=0.2,
        ),
    params:
        settings=settings_text("import-slice"),
        sample=text_flag("sample", "sample"),
        subset=text_flag("subset", "subset"),
        files=input_flags(),
        matrix_stamp=stamp(cell("matrix")),
        fragments_stamp=stamp(cell("tiled")),
        positions_stamp=stamp(cell("positions")),
    shell:
        "import-slice --config={input.settings:q} --threads={threads}"
        " {params.sample}"
        " {params.subset}"
        " {params.files}"
        " --output={output.slice:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule import_rna:
    input:
        matrix=cell("rna"),
        settings=settings_file("import-slice"),
        began=began(),
    output:
        slice=directory("<results>/rna/{sample}.slice"),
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
        **requests(
            minutes=30,
            base_mb=300,
            matrix=7.7,
        ),
    params:
        settings=settings_text("import-slice"),
        sample=text_flag("sample", "sample"),
        subset=text_flag("subset", "subset"),
        files=input_flags(),
        matrix_stamp=stamp(cell("rna")),
    shell:
        "import-slice --config={input.settings:q} --threads={threads}"
        " --paired-rna"
        " {params.sample}"
        " {params.subset}"
        " {params.files}"
        " --output={output.slice:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


if not has("pca", "embedding", "model", "peaks"):

    rule merge_peaks:
        input:
            inputs=of_all_slices(cell("peaks"), result("slices")),
            blacklist=given("blacklist"),
            settings=settings_file("merge-peaks"),
            began=began(),
        output:
            peaks="<results>/peaks.parquet",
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
            **requests(
                minutes=30,
                base_mb=250,
                inputs=31.5,
                blacklist=31.5,
            ),
        params:
            settings=settings_text("merge-peaks"),
            files=input_flags(but=["inputs"]),
            inputs_stamp=stamp(of_all_slices(cell("peaks"), result("slices"))),
            blacklist_stamp=stamp(given("blacklist")),
            order=lambda wildcards: list(slices()),
        shell:
            "merge-peaks --config={input.settings:q} --threads={threads}"
            " {params.files}"
            " --output={output.peaks:q}"
            " -- {input.inputs:q}"
            " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule fragment_count:
    input:
        slice=result("slices"),
        fragments=cell("fragments"),
        gtf=only_with(cell("fragments"), given("gtf")),
        peaks=first_of(given("model"), result("peaks")),
        settings=settings_file("fragment-count"),
        began=began(),
    output:
        counts=directory("<results>/counts/{sample}.counts"),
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
        **requests(
            minutes=60,
            base_mb=350,
            slice=15.4,
            fragments=0.2,
            gtf=0.2,
            peaks=6.9,
        ),
    params:
        settings=settings_text("fragment-count"),
        files=input_flags(),
        slice_stamp=stamp(result("slices")),
        fragments_stamp=stamp(cell("fragments")),
        gtf_stamp=stamp(only_with(cell("fragments"), given("gtf"))),
        peaks_stamp=stamp(first_of(given("model"), result("peaks"))),
    shell:
        "fragment-count --config={input.settings:q} --threads={threads}"
        " {params.files}"
        " --output={output.counts:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule check_references:
    input:
        counts=of_all_slices(result("counts")),
        rna=of_all_slices(result("rna")),
        blacklist=given("blacklist"),
        gtf=given("gtf"),
        genome=given("genome"),
        motifs=given("motifs"),
        gene_sets=given("gene_sets"),
        chain=given("chain"),
        bim=given("bim"),
        settings=settings_file("check-references"),
        began=began(),
    output:
        references="<results>/references.parquet",
    log:
        "<logs>/check-references.log",
    benchmark:
        "<benchmarks>/check-references.tsv"
    priority: 1
    conda:
        environment
    container:
        IMAGE
    threads: 2
    resources:
        **requests(
            minutes=30,
            base_mb=700,
            counts=1.9,
            rna=1.9,
            blacklist=0.4,
            gtf=0.4,
            genome=0.4,
            motifs=0.4,
            gene_sets=0.4,
            chain=0.4,
            bim=0.4,
        ),
    params:
        settings=settings_text("check-references"),
        files=input_flags(but=["counts"]),
        blacklist_stamp=stamp(given("blacklist")),
        gtf_stamp=stamp(given("gtf")),
        genome_stamp=stamp(given("genome")),
        motifs_stamp=stamp(given("motifs")),
        gene_sets_stamp=stamp(given("gene_sets")),
        chain_stamp=stamp(given("chain")),
        bim_stamp=stamp(given("bim")),
        order=lambda wildcards: list(slices()),
    shell:
        "check-references --config={input.settings:q} --threads={threads}"
        " {params.files}"
        " --output={output.references:q}"
        " -- {input.counts:q}"
        " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


if not has("embedding", "pca"):

    rule tfidf_pca:
        input:
            counts=of_all_slices(result("counts")),
            model=given("model"),
            settings=settings_file("tfidf-pca"),
            began=began(),
        output:
            pca="<results>/pca.parquet",
            dropped="<results>/dropped.parquet",
            qc="<results>/qc.parquet",
            projection=touch("<results>/.optional/projection.safetensors"),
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
            **requests(
                minutes=240,
                base_mb=1050,
                counts=9.4,
            ),
        params:
            settings=settings_text("tfidf-pca"),
            files=input_flags(but=["counts"]),
            projection=output_flag("projection", "projection"),
            model_stamp=stamp(given("model")),
            order=lambda wildcards: list(slices()),
        shell:
            "tfidf-pca --config={input.settings:q} --threads={threads}"
            " {params.files}"
            " --output={output.pca:q}"
            " --dropped={output.dropped:q}"
            " --qc={output.qc:q}"
            " {params.projection}"
            " -- {input.counts:q}"
            " 2> {log:q} && (grep ': warning: ' {log:q} >&2 || true)"


rule keep_projection:
    input:
        "<results>/.optional/projection.safetensors",
    output:
        "<results>/projection.safetensors",
    log:
        "<logs>/keep-projection.log",
    benchmark:
        "<benchmarks>/keep-projection.tsv"
    localrule: True
    conda:
        environment
    container:
        IMAGE
    shell:
        "cp -- {input:q} {output:q} 2> {log:q}"
