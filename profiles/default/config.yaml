# Snakemake reads this on every run. After a crash or a kill, it picks up where it stopped.
rerun-incomplete: true
quiet: [rules, host]
scheduler: greedy  # the default one starts an integer-programming solver for every job
