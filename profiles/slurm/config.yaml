# snakemake --profile profiles/slurm. See docs/cluster.md.
__use_yte__: true
__definitions__:
  - import runpy
  - runpy.run_path("profiles/slurm/status.py")  # Follows the jobs that the plugin submits.

executor: slurm
jobs: 100
local-cores: 2
retries: 2  # Each retry doubles the job's memory and time.
latency-wait: 60
slurm-status-command: squeue
slurm-logdir: logs/slurm

# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
