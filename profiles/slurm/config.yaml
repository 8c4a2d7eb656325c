# snakemake --profile profiles/slurm --configfile my.yaml
executor: slurm
jobs: 100
retries: 2  # each retry asks for more memory and time
latency-wait: 60
# Most clusters also need an account or a partition:
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition

# The simulation's fits take seconds, so four share a submission, of four cores.
groups:
  - paper_fit=simulation
group-components:
  - simulation=4
