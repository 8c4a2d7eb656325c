"""The models in brain space, and what of it survives a test."""

PERMUTATIONS = [results.permutations] if config["permutations"] else []


# One rule a model, since each has its own set of maps.
for name in config["models"]:

    rule:
        name:
            f"maps_{name}"
        input:
            STUDY,
            fold_fits(name),
            results.fit(name, "all"),
        output:
            [results.map(name, kind) for kind in maps_of(name)],
        params:
            settings=settings(model=name),
        log:
            results.log(f"maps/{name}"),
        threads: 1
        resources:
            mem_mb=memory(1000, copies=4),
            runtime=minutes(10, per_gigabyte=10),
        conda:
            ENVIRONMENT
        shell:
            step("maps.model_maps")


rule findings:
    """Test each voxel against the score, and rank the named regions."""
    input:
        STUDY,
        PERMUTATIONS,
        results.metrics,
        results.comparisons,
        fold_fits(config["featured"]),
        results.fit(config["featured"], "all"),
        results.map(config["featured"], "pattern"),
        [path for path in config["atlas"].values() if path],
    output:
        results.association,
        results.regions,
        results.findings,
    params:
        settings=settings("featured", "permutations", "atlas", "seed", "cohort.space"),
    log:
        results.log("findings"),
    threads: 1
    resources:
        mem_mb=memory(1500, copies=4),
        runtime=minutes(10, per_gigabyte=10),
    conda:
        ENVIRONMENT
    shell:
        step("maps.findings")
