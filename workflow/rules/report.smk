"""Figures, the page, and the record of what ran."""

LINEAR = [name for name in config["models"] if "C" in coefficients_of(name)]
OVERVIEW = ["cohort", "predicted_observed", "ablation", "error_by_score", "findings"]
OVERVIEW += ["coefficients"] if len(LINEAR) > 1 else []
FIGURES = OVERVIEW + [figure for name in config["models"] for figure in figures_of(name)]
EXPLAINERS = [name for name in config["models"] if name in (config["featured"], "air")]


rule pseudonyms:
    """Give each scan the name by which the report knows it."""
    input:
        results.matched,
        results.qc,
    output:
        results.pseudonyms,
    params:
        settings=settings(),
    log:
        results.log("pseudonyms"),
    threads: 1
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    conda:
        ENVIRONMENT
    shell:
        step("report.pseudonyms")


rule qc_sheets:
    """Draw every scan with the outline it should fit, the worst first."""
    input:
        results.matched,
        results.qc,
        results.pseudonyms,
    output:
        directory(results.qc_sheets),
    params:
        settings=settings(*PREPROCESSING, *LOOK, "show_ids"),
    log:
        results.log("figures/qc"),
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10 + plan.scans / 300),
    conda:
        ENVIRONMENT
    shell:
        step("figures.qc_sheets")


rule overview_figures:
    """Draw the cohort, the errors and the findings."""
    input:
        rules.metrics.output,
        rules.findings.output,
        results.slices,
        results.qc,
        results.map(config["featured"], "pattern"),
        [results.map(name, "C") for name in LINEAR],
    output:
        figures(*OVERVIEW),
    params:
        settings=settings(*LOOK, "models", "featured", "units"),
    log:
        results.log("figures/overview"),
    threads: 1
    resources:
        mem_mb=memory(1500),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        step("figures.overview")


for name in config["models"]:

    rule:
        name:
            f"figures_{name}"
        input:
            STUDY,
            results.fit(name, "all"),
            [results.map(name, kind) for kind in maps_of(name)],
        output:
            figures(*figures_of(name)),
        params:
            settings=settings(*LOOK, model=name),
        log:
            results.log(f"figures/{name}"),
        threads: 1
        resources:
            mem_mb=memory(1500, copies=2),
            runtime=minutes(10),
        conda:
            ENVIRONMENT
        shell:
            step("figures.model_figures")


rule person_figures:
    """Explain a few predictions, each by the model that did not train on that person."""
    input:
        STUDY,
        results.qc,
        results.pseudonyms,
        [fold_fits(name) for name in EXPLAINERS],
    output:
        directory(results.person_figures),
        results.explained,
    params:
        settings=settings(*LOOK, "featured", "explain", "show_ids", "slices", published="air" in EXPLAINERS),
    log:
        results.log("figures/people"),
    threads: 1
    resources:
        mem_mb=memory(1500, copies=2),
        runtime=minutes(15),
    conda:
        ENVIRONMENT
    shell:
        step("figures.people")


rule provenance:
    """Record the settings, the versions and the checksums of the inputs."""
    input:
        results.matched,
        results.qc,
        results.description,
    output:
        results.provenance,
    params:
        settings=settings(config=config),
    log:
        results.log("provenance"),
    threads: 1
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    conda:
        ENVIRONMENT
    shell:
        step("report.provenance")


rule report:
    """Assemble the page."""
    input:
        rules.metrics.output,
        rules.findings.output,
        rules.cohort.output,
        rules.person_figures.output,
        results.qc_sheets,
        results.provenance,
        figures(*FIGURES),
    output:
        results.report,
    params:
        settings=settings(config=config),
    log:
        results.log("report"),
    threads: 1
    resources:
        mem_mb=memory(1500),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        step("report.page")
