"""The paper's simulation studies: `snakemake --cores 8 paper`. They read no cohort."""

from air.paper.plan import PaperFiles, ablation_trials, coefficient_trials, table_trials

PAPER = PaperFiles(config["output"])
SIMULATION = ["seed", "paper.n_train", "paper.n_test"]
SIMULATION_MB = 1000 + (config["paper"]["n_train"] + config["paper"]["n_test"]) / 10


rule paper_fit:
    """Tune, fit and test one method on one simulated data set. The studies share these jobs."""
    output:
        PAPER.fit("{case}", "{di}", "{repetition}", "{method}"),
    params:
        settings=settings(*SIMULATION),
    log:
        results.log("paper/case{case}-di{di}-{method}-{repetition}"),
    wildcard_constraints:
        di="[^/]+",
        method="[a-z_]+",
    threads: 1
    resources:
        mem_mb=memory(SIMULATION_MB),
        runtime=minutes(10 + config["paper"]["n_train"] / 200),
    conda:
        ENVIRONMENT
    shell:
        step("paper.fit", "case", "di", "repetition", "method")


rule paper_table:
    """Compare the methods' test errors, and AIR's coefficients with the truth."""
    input:
        PAPER.fits(table_trials(config["paper"])),
    output:
        PAPER.table,
        PAPER.markdown,
        PAPER.recovery,
    params:
        settings=settings("seed", "paper.cases", "paper.di", "paper.repetitions", "paper.methods"),
    log:
        results.log("paper/table"),
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        step("paper.table")


rule paper_coefficients:
    """Draw the true and the estimated coefficients of one case at DI 1."""
    input:
        lambda wildcards: PAPER.fits(coefficient_trials(config["paper"], int(wildcards.case))),
    output:
        figures("coefficients_case{case}", of=PAPER),
    params:
        settings=settings(*SIMULATION, "paper.methods"),
    log:
        results.log("paper/coefficients_case{case}"),
    threads: 1
    resources:
        mem_mb=memory(SIMULATION_MB),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        step("paper.coefficients", "case")


rule paper_ablation:
    """Draw the errors of AIR, hetero and homo against the degree of individuation."""
    input:
        PAPER.fits(ablation_trials(config["paper"])),
    output:
        PAPER.ablation,
        figures("ablation", of=PAPER),
    params:
        settings=settings("paper.cases", "paper.ablation_di", "paper.repetitions"),
    log:
        results.log("paper/ablation"),
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        step("paper.ablation")


rule paper_convergence:
    """Follow the published algorithm towards the truth, at several noise levels and sample sizes."""
    output:
        PAPER.convergence,
        figures("convergence", of=PAPER),
    params:
        settings=settings(*SIMULATION, "paper.sweeps"),
    log:
        results.log("paper/convergence"),
    threads: 1
    resources:
        mem_mb=memory(2 * SIMULATION_MB),
        runtime=minutes(10 + config["paper"]["sweeps"] * config["paper"]["n_train"] / 10_000),
    conda:
        ENVIRONMENT
    shell:
        step("paper.convergence")


rule paper:
    input:
        rules.paper_table.output,
        rules.paper_ablation.output,
        rules.paper_convergence.output,
        [figures(f"coefficients_case{case}", of=PAPER) for case in config["paper"]["cases"]],
