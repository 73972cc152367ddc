# A job, not a call while parsing, so that it can run in the container or the conda environment.
checkpoint plan:
    input:
        sheet=given_sheet,
        config=given("settings"),
    output:
        sheet="<results>/plan/samples.csv",
        steps="<results>/plan/steps.json",
        settings=[f"<results>/plan/{stage}.yaml" for stage in STAGES],
    log:
        "<logs>/plan.log",
    localrule: True
    conda:
        environment
    container:
        IMAGE
    params:
        # Absolute, so that a project that has moved is planned again.
        sheet=lambda wildcards: os.path.join(os.getcwd(), config["input"]),
        config=optional("config"),
        flags=flags(
            **{name: config.get(name) for name in SETTINGS + REFERENCES + OWN_FILES},
            bim=BIM,
        ),
        outdir=subpath(output.sheet, ancestor=2),
    shell:
        "sliceweave plan --input={params.sheet:q} {params.config} {params.flags}"
        " --outdir={params.outdir:q} > {log:q} 2>&1"
