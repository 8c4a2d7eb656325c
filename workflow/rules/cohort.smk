"""Scans joined with scores, and the account of what was left out.

The scans and tables are not inputs: the plan's stamps stand for them, so that added and removed files count too.
"""


rule match:
    """Pair each scan with its score."""
    input:
        synthetic=SYNTHETIC_FILES if settings.is_synthetic else [],
    output:
        results.matched,
        results.outcome,
    params:
        step=step("cohort.match", plan.match_stamp, spec=replace(settings.join, covariates=(), site_column=None)),
    log:
        results.log("match"),
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP


rule cohort:
    """List the scans that are used, and everything else with its reason."""
    input:
        matched=results.matched,
        rejected=results.rejected,
        notes=results.image_notes,
    output:
        COHORT,
        results.excluded,
    params:
        step=step("cohort.account", plan.table_stamp, spec=settings.join),
    log:
        results.log("cohort"),
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP
