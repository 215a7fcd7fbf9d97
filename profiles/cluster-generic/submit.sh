#!/usr/bin/env bash
# Usage: submit.sh RULE MEGABYTES MINUTES SCRIPT. Prints the handle "scheduler,id,record".
#   CLUSTER_SCHEDULER  pbs, sge, lsf or slurm; by default, the one whose commands are installed
#   CLUSTER_QUEUE      the queue or partition
#   CLUSTER_ACCOUNT    the account or project
#   CLUSTER_OPTIONS    more options for the submit command
set -euo pipefail
rule=$1 megabytes=$2 minutes=$3 script=$4
queue=${CLUSTER_QUEUE:-} account=${CLUSTER_ACCOUNT:-}
read -ra options <<<"${CLUSTER_OPTIONS:-}"

quote() { printf "'%s'" "${1//\'/\'\\\'\'}"; }
installed() {
  for pair in sbatch:slurm bsub:lsf qconf:sge qsub:pbs; do
    command -v "${pair%:*}" >/dev/null && echo "${pair#*:}" && return
  done
}
scheduler=${CLUSTER_SCHEDULER:-$(installed || true)}
if [[ ! $scheduler =~ ^(pbs|sge|lsf|slurm)$ ]]; then
  echo "No scheduler${scheduler:+ called $scheduler}: set CLUSTER_SCHEDULER to pbs, sge, lsf or slurm." >&2
  exit 1
fi
source "$(dirname "$0")/listing.sh"

# The job records its own exit status, so that status.sh needs no accounting.
mkdir -p logs/cluster
record=$(mktemp "logs/cluster/$rule.XXXXXXXX")
cat >"$record" <<JOB
#!/bin/sh
cd $(quote "$PWD") && sh $(quote "$script")
status=\$?
echo \$status >$record.exit
exit \$status
JOB
log=$PWD/$record.log
clock=$(printf '%d:%02d' $((minutes / 60)) $((minutes % 60)))

# SGE reserves only what the site has made consumable, which is nothing at first. mem_free then
# still picks a node with room. h_vmem limits address space, of which Python maps far more than it uses.
sge_memory() {
  ask qconf -sc | awk -v megabytes="$megabytes" '
    BEGIN { printf "mem_free=%dM", megabytes }
    $6 == "NO" { next }
    $1 ~ /^(h_rss|m_mem_free|virtual_free)$/ { printf ",%s=%dM", $1, megabytes }
    $1 == "h_vmem" { printf ",h_vmem=%dM", megabytes + 4096 }'
}

submit() {
  case $scheduler in
  slurm)
    sbatch --parsable -J "$rule" -o "$log" --mem "${megabytes}M" -t "$minutes" \
      ${queue:+-p "$queue"} ${account:+-A "$account"} ${options[@]+"${options[@]}"} "$record"
    ;;
  pbs)
    qsub -V -S /bin/sh -N "$rule" -j oe -o "$log" -l "mem=${megabytes}mb,walltime=$clock:00" \
      ${queue:+-q "$queue"} ${account:+-A "$account"} ${options[@]+"${options[@]}"} "$record"
    ;;
  sge)
    qsub -terse -V -S /bin/sh -N "$rule" -j y -o "$log" -l "$(sge_memory),h_rt=$clock:00" \
      ${queue:+-q "$queue"} ${account:+-A "$account"} ${options[@]+"${options[@]}"} "$record"
    ;;
  lsf)
    # Left alone, bsub tries a dead server for ever.
    LSB_NTRIES=${LSB_NTRIES:-2} \
      bsub -J "$rule" -o "$log" -M "${megabytes}MB" -R "rusage[mem=${megabytes}MB]" -W "$clock" \
      ${queue:+-q "$queue"} ${account:+-P "$account"} ${options[@]+"${options[@]}"} <"$record"
    ;;
  esac
}

# An outage must not use up the job's retries. A scheduler that answers has refused the job.
if ! id=$(submit); then
  unfinished >/dev/null && exit 1
  until unfinished >/dev/null; do
    bear_outage
    sleep $((patience < 60 ? 1 : 10))
  done
  id=$(submit)
fi
rm -f "$outage"
[[ $id =~ [0-9]+[.[:alnum:]_-]* ]]
echo "$scheduler,${BASH_REMATCH[0]},$record"
