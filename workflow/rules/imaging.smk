"""From image files to one array of slices."""


rule prepare:
    """Read, register and resample one batch of scans into the cache."""
    input:
        matched=results.matched,
    output:
        touch(results.done("prepare/{batch}-of-{batches}")),
    params:
        step=step("imaging.prepare", preprocessing=settings.preprocessing),
    log:
        results.log("prepare/{batch}-of-{batches}"),
    threads: 1
    resources:
        mem_mb=memory(1500),
        runtime=minutes(5 + 0.25 * plan.scans / plan.batches),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP


rule slices:
    """Check the scans, alone and against each other, and cut the slices."""
    input:
        matched=results.matched,
        prepared=[results.done(f"prepare/{batch}-of-{plan.batches}") for batch in range(plan.batches)],
    output:
        results.slices,
        results.qc,
        results.rejected,
        results.image_notes,
    params:
        step=step(
            "imaging.slices",
            preprocessing=settings.preprocessing,
            slab=settings.slab,
            include=settings.cohort.include,
            max_excluded=settings.cohort.max_excluded,
        ),
    log:
        results.log("slices"),
    threads: 1
    resources:
        mem_mb=memory(1000, copies=2),
        runtime=minutes(10 + plan.scans / 1000),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP
