#!/usr/bin/env bash
# Usage, as root: private-slurm.sh COMMAND...
# Runs COMMAND as an ordinary user, beside a throw-away Slurm of one node, with no accounting.
# Call it from the top of the checkout, which that user can read but not write.
# Needs Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
set -euo pipefail

if [ "${1:-}" != --inside ]; then
  for program in munged slurmctld slurmd sbatch ip unshare setpriv; do
    command -v $program >/dev/null || { echo "$program is not installed." >&2 && exit 1; }
  done
  # In namespaces of their own, the daemons reach no network and disturb no other Slurm, and the
  # kernel ends them and their jobs when this script does.
  exec unshare --net --pid --mount-proc --kill-child bash "$0" --inside "$@"
fi
shift
umask 022

for folder in /etc/slurm /run /var/spool; do
  mount -t tmpfs -o mode=755 private $folder
done
mkdir /run/munge /var/spool/slurmd /var/spool/slurmctld
ip link set lo up
ip address add 127.0.0.9/8 dev lo # getaddrinfo offers IPv4 only where there is more than 127.0.0.1.

# Root sees jobs that others do not. The user, like every mount here, exists only in this namespace.
uid=$(($(cut -d: -f3 /etc/passwd | sort -n | tail -1) + 10))
{ cat /etc/passwd && echo "student:x:$uid:$uid::/run/home:/bin/sh"; } >/run/passwd
{ cat /etc/group && echo "student:x:$uid:"; } >/run/group
mount --bind /run/passwd /etc/passwd
mount --bind /run/group /etc/group
install -d -o $uid -g $uid /run/home

# The checkout and its Python may lie where only root can go, as under /root.
checkout=$(pwd -P)
python=$(.venv/bin/python -c 'import sys; print(sys.base_prefix)')
mkdir /run/checkout /run/python
mount --rbind "$python" /run/python
if [ -z "$(find . ! -perm -o=r -print -quit)" ]; then
  mount --rbind . /run/checkout
else
  cp -a . /run/checkout
  chmod -R o+rX /run/checkout
fi

# Shows folder $1 at path $2, covering any closed folder on the way with an empty, open one.
show_at() {
  local folder='' part parts
  IFS=/ read -ra parts <<<"${2#/}"
  for part in "${parts[@]}"; do
    folder+=/$part
    mkdir -p "$folder"
    [ -n "$(find -H "$folder" -maxdepth 0 -perm -o=x)" ] || mount -t tmpfs -o mode=755 private "$folder"
  done
  mount --rbind "$1" "$2"
}
show_at /run/checkout "$checkout"
show_at /run/python "$python"
cd "$checkout"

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
PartitionName=special Nodes=ALL Hidden=YES
CONFIGURATION

(umask 077 && head -c 128 /dev/urandom >/run/munge/key)
munged --key-file /run/munge/key --seed-file /run/munge/seed --log-file /run/munge.log
slurmctld -D &>/run/slurmctld.log &
slurmd -D &>/run/slurmd.log &

until [ "$(timeout 5 sinfo -h -p usual -o %T 2>/dev/null)" = idle ]; do
  ((SECONDS < 60)) || { tail /run/*.log && echo "Slurm did not start." && exit 1; } >&2
  sleep 0.5
done
HOME=/run/home TMPDIR=/run/home USER=student LOGNAME=student \
  setpriv --reuid $uid --regid $uid --clear-groups env -u XDG_CACHE_HOME -u XDG_CONFIG_HOME "$@" &
wait $!
