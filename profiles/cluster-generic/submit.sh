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

case $scheduler in
slurm)
  id=$(sbatch --parsable -J "$rule" -o "$log" --mem "${megabytes}M" -t "$minutes" \
    ${queue:+-p "$queue"} ${account:+-A "$account"} ${options[@]+"${options[@]}"} "$record")
  ;;
pbs)
  id=$(qsub -V -S /bin/sh -N "$rule" -j oe -o "$log" -l "mem=${megabytes}mb,walltime=$clock:00" \
    ${queue:+-q "$queue"} ${account:+-A "$account"} ${options[@]+"${options[@]}"} "$record")
  ;;
sge)
  id=$(qsub -terse -V -S /bin/sh -N "$rule" -j y -o "$log" -l "h_rss=${megabytes}M,h_rt=$clock:00" \
    ${queue:+-q "$queue"} ${account:+-A "$account"} ${options[@]+"${options[@]}"} "$record")
  ;;
lsf)
  id=$(bsub -J "$rule" -o "$log" -M "${megabytes}MB" -R "rusage[mem=${megabytes}MB]" -W "$clock" \
    ${queue:+-q "$queue"} ${account:+-P "$account"} ${options[@]+"${options[@]}"} <"$record")
  ;;
*)
  echo "No scheduler${scheduler:+ called $scheduler}: set CLUSTER_SCHEDULER to pbs, sge, lsf or slurm." >&2
  exit 1
  ;;
esac
[[ $id =~ [0-9]+[.[:alnum:]_-]* ]]
echo "$scheduler,${BASH_REMATCH[0]},$record"
