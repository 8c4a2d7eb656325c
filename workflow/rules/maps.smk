"""The models in brain space, and what of it survives a test."""

from air.maps import map_names

PERMUTATIONS = [results.permutations] if settings.permutations else []


# One rule a model, since each has its own set of maps.
for name in settings.models:

    rule:
        name:
            f"maps_{name}"
        input:
            study=STUDY,
            fits=fold_fits(name),
            refit=results.fit(name, "all"),
        output:
            [results.map(name, kind) for kind in map_names(name)],
        params:
            step=step("maps.model_maps", model=name),
        log:
            results.log(f"maps/{name}"),
        threads: 1
        resources:
            mem_mb=memory(1000, copies=4),
            runtime=minutes(10, per_gigabyte=10),
        conda:
            ENVIRONMENT
        shell:
            RUN_STEP


rule findings:
    """Test each voxel against the score, and rank the named regions."""
    input:
        study=STUDY,
        errors=[results.metrics, results.comparisons, *PERMUTATIONS],
        fits=fold_fits(settings.featured),
        refit=results.fit(settings.featured, "all"),
        pattern=results.map(settings.featured, "pattern"),
    output:
        results.association,
        results.regions,
        results.findings,
    params:
        step=step(
            "maps.findings",
            plan.atlas_stamp,
            model=settings.featured,
            permutations=settings.permutations,
            atlas=None if settings.cohort.space == "aligned" else settings.atlas,
        ),
    log:
        results.log("findings"),
    threads: 1
    resources:
        mem_mb=memory(1500, copies=4),
        runtime=minutes(10, per_gigabyte=10),
    conda:
        ENVIRONMENT
    shell:
        RUN_STEP
