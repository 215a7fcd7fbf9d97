#!/usr/bin/env bash
# Usage: status.sh HANDLE. Prints running, success or failed.
#   CLUSTER_LATENCY  seconds for a file written on a node to show here (60)
set -euo pipefail
IFS=, read -r scheduler id record <<<"$1"

unfinished() {
  case $scheduler in
  slurm) squeue -h -u "$(id -un)" -o %i ;;
  pbs) qselect -u "$(id -un)" -s EHQRSTW ;;
  sge) qstat -u "$(id -un)" | awk '$5 !~ /E/ { print $1 }' ;;
  lsf) bjobs -a -noheader -o "jobid stat" | awk '$2 != "DONE" && $2 != "EXIT" { print $1 }' ;;
  esac
}

if [ -s "$record.exit" ]; then
  [ "$(<"$record.exit")" = 0 ] && echo success || echo failed
elif ! jobs=$(unfinished) || grep -qE "^${id%%.*}(\.|$)" <<<"$jobs"; then
  echo running # A scheduler that does not answer has not lost the job.
else
  # Gone without an exit status: killed for its time or memory, or the file has yet to show.
  [ -e "$record.gone" ] || date +%s >"$record.gone"
  (($(date +%s) - $(<"$record.gone") < ${CLUSTER_LATENCY:-60})) && echo running || echo failed
fi
