# A job, not a call while parsing, so that it can run in the container or the conda environment.
# Its outputs are copies, since Snakemake would delete what is in plan/ before that was checked.
checkpoint plan:
    input:
        sheet=config["input"],
        config=given("settings"),
        began=began("plan"),
    output:
        sheet="<results>/.plan/samples.csv",
        design="<results>/.plan/design.csv",
        conditions="<results>/.plan/conditions.csv",
        steps="<results>/.plan/steps.json",
        settings=[f"<results>/.plan/{stage}.yaml" for stage in STAGES],
    log:
        "<logs>/plan.log",
    benchmark:
        "<benchmarks>/plan.tsv"
    localrule: True
    conda:
        environment
    container:
        IMAGE
    params:
        # Absolute, so that a project that has moved is planned again.
        sheet=lambda wildcards: os.path.join(os.getcwd(), config["input"]),
        flags=flags(config=given("settings"), **{key: given(key) for key in OPTIONS}),
        outdir=subpath(output.sheet, ancestor=2),
        version=VERSION,
        stamp=stamp([config["input"], *given("settings")]),
        touched=lambda wildcards: touched_results(),
    shell:
        "sliceweave plan --engine=snakemake --input={params.sheet:q} {params.flags}"
        " --outdir={params.outdir:q} 2>&1 | tee {log:q} >&2"
        ' && for copy in {output:q}; do cp -- {params.outdir:q}/plan/"${{copy##*/}}" "$copy"; done'
