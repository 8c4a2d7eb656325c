"""Nested cross-validation, the refit on everyone, and the errors."""


rule folds:
    """Deal the people into outer folds, once for all models."""
    input:
        scans=COHORT if plan.folding.sites else results.matched,
        rejected=results.rejected,
    output:
        results.folds,
    params:
        step=step("evaluation.folds", folding=plan.folding),
    log:
        results.log("folds"),
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(5),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP


rule fit:
    """Tune and fit one model without one fold, or on everyone."""
    input:
        study=STUDY,
    output:
        results.fit("{model}", "{fold}"),
    params:
        step=step("evaluation.fit", recipe=lambda wildcards: settings.recipe(wildcards.model)),
    log:
        results.log("fit/{model}-{fold}"),
    threads: 1
    resources:
        mem_mb=memory(1500, copies=9),
        runtime=minutes(20, per_gigabyte=120),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP


rule metrics:
    """Gather the out-of-fold predictions, and measure their errors."""
    input:
        cohort=COHORT,
        folds=results.folds,
        outcome=results.outcome,
        fits=[fit for model in settings.models for fit in fold_fits(model)],
    output:
        results.predictions,
        results.baselines,
        results.metrics,
        results.comparisons,
        results.subgroups,
    params:
        step=step("evaluation.metrics", models=settings.models, seed=settings.seed),
    log:
        results.log("metrics"),
    threads: 1
    resources:
        mem_mb=memory(1000, copies=1),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP


rule permutation:
    """Cross-validate the featured model once, with the scans shuffled among people."""
    input:
        study=STUDY,
    output:
        results.permutation("{number}"),
    params:
        step=step(
            "evaluation.permutation",
            recipe=settings.recipe(settings.featured),
            within_site=settings.harmonize or settings.validation == "sites",
        ),
    log:
        results.log("permutation/{number}"),
    threads: 1
    resources:
        mem_mb=memory(1500, copies=10),
        runtime=minutes(20 * plan.folding.folds, per_gigabyte=120 * plan.folding.folds),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP


rule permutations:
    """List the errors that chance gives."""
    input:
        errors=[results.permutation(number) for number in range(settings.permutations)],
    output:
        results.permutations,
    params:
        step=step("evaluation.permutations", count=settings.permutations),
    log:
        results.log("permutations"),
    threads: 1
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP


rule save_model:
    """Store the refit with its preprocessing and its prediction intervals, for `air predict`."""
    input:
        study=STUDY,
        qc=results.qc,
        fits=fold_fits("{model}"),
        refit=results.fit("{model}", "all"),
    output:
        results.model("{model}"),
    params:
        step=step(
            "evaluation.save",
            preprocessing=settings.preprocessing,
            slab=settings.slab,
            site_column=settings.cohort.site_column if USES_COLUMNS else None,
            footer=settings.footer,
        ),
    log:
        results.log("save_model/{model}"),
    threads: 1
    resources:
        mem_mb=memory(1000, copies=2),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP
