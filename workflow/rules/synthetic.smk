"""The stand-in cohort. It is written as an ADNI download, and then read like any other."""

SYNTHETIC_FILES = [results.done("synthetic/table")] + [
    results.done(f"synthetic/{batch}-of-{plan.synthetic_batches}") for batch in range(plan.synthetic_batches)
]


rule synthetic_table:
    """Invent the scores, and record what was planted."""
    output:
        touch(results.done("synthetic/table")),
    params:
        settings=settings("seed", "synthetic"),
    log:
        results.log("synthetic/table"),
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        step("synthetic.table")


rule synthetic_scans:
    """Draw one batch of heads."""
    output:
        touch(results.done("synthetic/{batch}-of-{batches}")),
    params:
        settings=settings("seed", "synthetic.people", "cohort.space"),
    log:
        results.log("synthetic/{batch}-of-{batches}"),
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10, per_gigabyte=10),
    conda:
        ENVIRONMENT
    shell:
        step("synthetic.scans", "batch", "batches")
