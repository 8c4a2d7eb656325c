"""The paper's simulation studies: `snakemake --cores 8 paper`. They read no cohort."""

from air.paper import PaperFiles

PAPER, studies = PaperFiles(settings.output), settings.paper
SIZES = settings.seed, studies.n_train, studies.n_test
SIMULATION_MB = 1000 + (studies.n_train + studies.n_test) / 10


rule paper_fit:
    """Tune, fit and test one method on one simulated data set. The studies share these jobs."""
    output:
        PAPER.fit("{case}", "{di}", "{repetition}", "{method}"),
    params:
        step=step("paper.fit", sizes=SIZES),
    log:
        results.log("paper/case{case}-di{di}-{method}-{repetition}"),
    wildcard_constraints:
        di="[^/]+",
        method="[a-z_]+",
    threads: 1
    resources:
        mem_mb=memory(SIMULATION_MB),
        runtime=minutes(10 + studies.n_train / 200),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP


rule paper_table:
    """Compare the methods' test errors, and AIR's coefficients with the truth."""
    input:
        fits=PAPER.fits(studies.table_trials()),
    output:
        PAPER.table,
        PAPER.markdown,
        PAPER.recovery,
    params:
        step=step("paper.table", trials=studies.table_trials(), seed=settings.seed),
    log:
        results.log("paper/table"),
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP


rule paper_coefficients:
    """Draw the true and the estimated coefficients of one case at DI 1."""
    input:
        fits=lambda wildcards: PAPER.fits(coefficient_trials(wildcards)),
    output:
        figures("coefficients_case{case}", of=PAPER),
    params:
        step=step("paper.coefficients", trials=coefficient_trials, sizes=SIZES),
    log:
        results.log("paper/coefficients_case{case}"),
    threads: 1
    resources:
        mem_mb=memory(SIMULATION_MB),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP


rule paper_ablation:
    """Draw the errors of AIR, hetero and homo against the degree of individuation."""
    input:
        fits=PAPER.fits(studies.ablation_trials()),
    output:
        PAPER.ablation,
        figures("ablation", of=PAPER),
    params:
        step=step("paper.ablation", trials=studies.ablation_trials()),
    log:
        results.log("paper/ablation"),
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP


rule paper_convergence:
    """Follow the published algorithm towards the truth, at several noise levels and sample sizes."""
    output:
        PAPER.convergence,
        figures("convergence", of=PAPER),
    params:
        step=step("paper.convergence", sizes=SIZES, sweeps=studies.sweeps),
    log:
        results.log("paper/convergence"),
    threads: 1
    resources:
        mem_mb=memory(2 * SIMULATION_MB),
        runtime=minutes(10 + studies.sweeps * studies.n_train / 10_000),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP


rule paper:
    input:
        rules.paper_table.output,
        rules.paper_ablation.output,
        rules.paper_convergence.output,
        [figures(f"coefficients_case{case}", of=PAPER) for case in studies.cases],
