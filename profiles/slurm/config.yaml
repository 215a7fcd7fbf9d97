# snakemake --profile profiles/slurm. See docs/cluster.md.
executor: slurm
jobs: 100
local-cores: 2
retries: 2  # Each retry doubles the job's memory and time.
latency-wait: 60
# The plugin prefers sacct, and then waits for ever on a failed job where there is no accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
slurm-logdir: logs/slurm

# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
