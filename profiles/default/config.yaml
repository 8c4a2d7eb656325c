# Snakemake reads this on every run. After a crash or a kill, it picks up where it stopped.
rerun-incomplete: true
quiet: [rules, host]
