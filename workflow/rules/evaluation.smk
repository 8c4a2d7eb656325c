"""Nested cross-validation, the refit on everyone, and the errors."""

SPLIT = ["validation", "inner_folds", *(["folds", "seed"] if config["validation"] == "people" else [])]


rule folds:
    """Deal the people into outer folds, once for all models."""
    input:
        results.matched,
        results.rejected,
        [results.cohort] if config["validation"] == "sites" else [],
    output:
        results.folds,
    params:
        settings=settings(*SPLIT, sites=plan.sites),
    log:
        results.log("folds"),
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(5),
    conda:
        ENVIRONMENT
    shell:
        step("evaluation.folds")


rule fit:
    """Tune and fit one model without one fold, or on everyone."""
    input:
        STUDY,
    output:
        results.fit("{model}", "{fold}"),
    params:
        settings=recipe_settings,
    log:
        results.log("fit/{model}-{fold}"),
    threads: 1
    resources:
        mem_mb=memory(1500, copies=9),
        runtime=minutes(20, per_gigabyte=120),
    conda:
        ENVIRONMENT
    shell:
        step("evaluation.fit", "model", "fold")


rule metrics:
    """Gather the out-of-fold predictions, and measure their errors."""
    input:
        results.cohort,
        results.folds,
        results.outcome,
        [fold_fits(model) for model in config["models"]],
    output:
        results.predictions,
        results.baselines,
        results.metrics,
        results.comparisons,
        results.subgroups,
    params:
        settings=settings("models", "seed"),
    log:
        results.log("metrics"),
    threads: 1
    resources:
        mem_mb=memory(1000, copies=1),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        step("evaluation.metrics")


rule permutation:
    """Cross-validate the featured model once, with the scans shuffled among people."""
    input:
        STUDY,
    output:
        results.permutation("{number}"),
    params:
        settings=settings("featured", "validation", *recipe_keys(config["featured"])),
    log:
        results.log("permutation/{number}"),
    threads: 1
    resources:
        mem_mb=memory(1500, copies=10),
        runtime=minutes(20 * plan.folds, per_gigabyte=120 * plan.folds),
    conda:
        ENVIRONMENT
    shell:
        step("evaluation.permutation", "number")


rule permutations:
    """List the errors that chance gives."""
    input:
        [results.permutation(number) for number in range(config["permutations"])],
    output:
        results.permutations,
    params:
        settings=settings("permutations"),
    log:
        results.log("permutations"),
    threads: 1
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    conda:
        ENVIRONMENT
    shell:
        step("evaluation.permutations")


rule save_model:
    """Store the refit with its preprocessing and its prediction intervals, for `air predict`."""
    input:
        STUDY,
        results.qc,
        fold_fits("{model}"),
        results.fit("{model}", "all"),
    output:
        results.model("{model}"),
    params:
        settings=settings(*PREPROCESSING, *SLAB, *LOOK, site_column=config["cohort"]["site_column"] if USES_COLUMNS else None),
    log:
        results.log("save_model/{model}"),
    threads: 1
    resources:
        mem_mb=memory(1000, copies=2),
        runtime=minutes(10),
    conda:
        ENVIRONMENT
    shell:
        step("evaluation.save", "model")
