#!/usr/bin/env bash
# Runs a command beside a real Slurm of two nodes, which it starts and stops:
#
#     tests/e2e/slurm/cluster.sh .venv/bin/python tests/e2e/slurm/scenarios.py
#
# It needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2. The daemons have their own
# network, host name, key and folder, so they meet no other Slurm. They also have their own process ids, so the
# kernel ends them and every job when this script ends, however it does.
set -euo pipefail
export PATH=$PATH:/usr/sbin:/sbin

if [[ ${1:-} != --inside ]]; then
    [[ $# -gt 0 ]] || { echo "usage: $0 COMMAND..." >&2; exit 2; }
    [[ $EUID = 0 ]] || { echo "$0 needs root: try sudo." >&2; exit 2; }
    for program in slurmctld slurmd sbatch munged ip setpriv unshare; do
        command -v $program >/dev/null || { echo "$0 needs $program. Its first lines say which packages." >&2; exit 2; }
    done
    home=$(mktemp -d /tmp/capt-slurm.XXXXXX)  # short, for the sockets in it
    trap 'kill -KILL $(jobs -p) 2>/dev/null || true; wait 2>/dev/null; rm -rf "$home"' EXIT
    setpriv --pdeathsig KILL unshare --net --uts --pid --mount-proc --kill-child "$0" --inside "$home" "$@" &
    wait $!
    exit
fi

home=$2
shift 2
unset "${!SLURM_@}" "${!SBATCH_@}" "${!SRUN_@}"
export SLURM_CONF=$home/slurm.conf TMPDIR=$home/tmp
chmod 755 "$home"
mkdir "$home"/{state,node1,node2,tmp}

# Slurm asks only for addresses of a kind that the machine has, and 127.0.0.1 does not count.
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname head
printf '127.0.0.1 localhost\n127.0.0.2 head node1 node2\n' >"$home/hosts"
mount --bind "$home/hosts" /etc/hosts

(umask 077; head -c 128 /dev/urandom >"$home/munge.key")
cat >"$SLURM_CONF" <<CONF
ClusterName=capt
SlurmctldHost=head
SlurmUser=root
AuthInfo=socket=$home/munge.socket,cred_expire=5
StateSaveLocation=$home/state
SlurmctldPidFile=$home/slurmctld.pid
SlurmdSpoolDir=$home/%n
SlurmdPidFile=$home/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
KillOnBadExit=1
GresTypes=gpu,scratch
NodeName=node1 NodeHostname=head Port=6821 CPUs=2 RealMemory=8000 Gres=gpu:2,scratch:10
NodeName=node2 NodeHostname=head Port=6822 CPUs=2 RealMemory=8000
PartitionName=all Nodes=ALL Default=YES
CONF
# Slurm hands out any two device files as GPUs.
printf 'NodeName=node1 Name=%s\n' 'gpu File=/dev/zero' 'gpu File=/dev/full' 'scratch Count=10' >"$home/gres.conf"

within_a_minute() {
    for _ in {1..300}; do "$@" && return; sleep 0.2; done
    echo "Slurm did not come up." >&2
    tail -n 20 "$home"/*.log >&2
    exit 1
}
nodes_are_idle() { [[ $(sinfo --noheader --states=idle --responding --format=%D 2>/dev/null) = 2 ]]; }

munged --foreground --force --key-file="$home/munge.key" --socket="$home/munge.socket" \
    --pid-file="$home/munged.pid" --seed-file="$home/munged.seed" &>"$home/munged.log" &
within_a_minute test -S "$home/munge.socket"
slurmctld -D &>"$home/slurmctld.log" &
for node in node1 node2; do slurmd -D -N $node &>"$home/$node.log" & done
within_a_minute nodes_are_idle

status=0
"$@" || status=$?
[[ $status = 0 ]] || tail -n 10 "$home"/{slurmctld,node?}.log >&2
exit $status
