# snakemake --profile profiles/cluster-generic, for PBS, SGE, LSF or Slurm. See docs/cluster.md.
# The site's settings are environment variables, listed in submit.sh.
executor: cluster-generic
jobs: 100
local-cores: 2
retries: 2  # Each retry doubles the job's memory and time.
latency-wait: 60
max-status-checks-per-second: 2
cluster-generic-submit-cmd: >-
  profiles/cluster-generic/submit.sh {rule} {resources.mem_mb} {resources.runtime}
cluster-generic-status-cmd: profiles/cluster-generic/status.sh
cluster-generic-cancel-cmd: profiles/cluster-generic/cancel.sh
