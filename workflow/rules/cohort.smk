"""Scans joined with scores, and the account of what was left out.

The scans and tables are not inputs: the plan's stamps stand for them, so that added and removed files count too.
"""

COHORT_FILES = SYNTHETIC_FILES if config["cohort"]["layout"] == "synthetic" else []


rule match:
    """Pair each scan with its score."""
    input:
        COHORT_FILES,
    output:
        results.matched,
        results.outcome,
    params:
        settings=settings(*cohort_keys("covariates", "site_column"), stamp=plan.match_stamp),
    log:
        results.log("match"),
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        step("cohort.match")


rule cohort:
    """List the scans that are used, and everything else with its reason."""
    input:
        results.matched,
        results.rejected,
        results.image_notes,
    output:
        results.cohort,
        results.excluded,
        results.description,
    params:
        settings=settings(*cohort_keys(), stamp=plan.table_stamp),
    log:
        results.log("cohort"),
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        step("cohort.account")
