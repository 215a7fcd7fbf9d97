#!/usr/bin/env bash
# Usage, as root: private-slurm.sh COMMAND...
# Runs COMMAND beside a throw-away Slurm of one node, with no accounting.
# Needs Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
set -euo pipefail

if [ "${1:-}" != --inside ]; then
  for program in munged slurmctld slurmd sbatch ip unshare; do
    command -v $program >/dev/null || { echo "$program is not installed." >&2 && exit 1; }
  done
  # In namespaces of their own, the daemons reach no network and disturb no other Slurm, and the
  # kernel ends them and their jobs when this script does.
  exec unshare --net --pid --mount-proc --kill-child bash "$0" --inside "$@"
fi
shift

for folder in /etc/slurm /run /var/spool; do
  mount -t tmpfs -o mode=755 private $folder
done
mkdir /run/munge /var/spool/slurmd /var/spool/slurmctld
ip link set lo up
ip address add 127.0.0.9/8 dev lo # getaddrinfo offers IPv4 only where there is more than 127.0.0.1.

node=$(hostname -s)
cat >/etc/slurm/slurm.conf <<CONFIGURATION
ClusterName=copula
SlurmctldHost=$node(127.0.0.1)
StateSaveLocation=/var/spool/slurmctld
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
MinJobAge=3600
SchedulerParameters=batch_sched_delay=0
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=usual Nodes=ALL Default=YES
PartitionName=special Nodes=ALL
CONFIGURATION

(umask 077 && head -c 128 /dev/urandom >/run/munge/key)
munged --key-file /run/munge/key --seed-file /run/munge/seed --log-file /run/munge.log
slurmctld -D &>/run/slurmctld.log &
slurmd -D &>/run/slurmd.log &

until [ "$(timeout 5 sinfo -h -p usual -o %T 2>/dev/null)" = idle ]; do
  ((SECONDS < 60)) || { tail /run/*.log && echo "Slurm did not start." && exit 1; } >&2
  sleep 0.5
done
"$@" &
wait $!
