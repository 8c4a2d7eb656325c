"""AIR: from MRI scans and scores to cross-validated models, brain maps and a report."""

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/synthetic.smk"
include: "workflow/rules/cohort.smk"
include: "workflow/rules/imaging.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/trained.smk"
include: "workflow/rules/maps.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/paper.smk"
include: "workflow/rules/records.smk"
include: "workflow/rules/terminal.smk"


# These take seconds, so a cluster runs them where Snakemake itself runs.
localrules:
    folds,
    parameters,
    permutations,
    pseudonyms,
    provenance,


rule all:
    input:
        results.report,
        rules.report.input.results,
        rules.report.input.figures,
