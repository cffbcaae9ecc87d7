#!/usr/bin/env bash
# Starts and stops a Slurm cluster on this machine, for trying `gpubench fleet`.
#
#   scripts/slurm-cluster.sh start DIR [NODES]
#   export SLURM_CONF=DIR/slurm.conf
#   scripts/slurm-cluster.sh stop DIR
#
# The partition "gpu" has NODES nodes (default 6), named gpu1, gpu2 and so on, and
# one node with no GPU, cpu1. Their GPUs, two each, exist only in name: use
# --backend emu. The daemons run as the caller, listen on loopback alone and keep
# their key, state and logs in DIR. It needs munge, slurmctld, slurmd and slurm-client.
set -euo pipefail
PATH=$PATH:/usr/sbin

die() {
	echo "slurm-cluster.sh: $*" >&2
	exit 2
}

# Prints the first of $1 ports in a row that no socket has, below the ephemeral range.
free_ports() {
	local taken first port
	taken=$(cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | awk '{ sub(/.*:/, "", $2); print $2 }' || true)
	while :; do
		first=$((20000 + RANDOM % 12000))
		for ((port = first; port < first + $1; port++)); do
			[[ $taken != *$(printf %04X "$port")* ]] || continue 2
		done
		echo "$first"
		return
	done
}

configure() {
	local address port node
	# Slurm binds to the address of the host's name, and has no setting for another.
	address=$(awk -v host="$(hostname)" '{ sub(/#.*/, ""); for (i = 2; i <= NF; i++) if ($i == host && $1 ~ /\./) { print $1; exit } }' /etc/hosts)
	[[ $address == 127.* ]] || die "/etc/hosts must give $(hostname) a loopback address, or the cluster would listen on the network"
	port=$(free_ports $((${#nodes[@]} + 1)))
	cat >"$SLURM_CONF" <<-CONF
		ClusterName=gpubench
		SlurmctldHost=$(hostname -s)($address)
		SlurmctldPort=$port
		CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
		SlurmUser=$(id -un)
		SlurmdUser=$(id -un)
		AuthInfo=socket=$dir/munge.socket
		StateSaveLocation=$dir/state
		SlurmdSpoolDir=$dir/spool/%n
		SlurmctldPidFile=$dir/slurmctld.pid
		SlurmdPidFile=$dir/%n.pid
		SlurmctldLogFile=$dir/slurmctld.log
		SlurmdLogFile=$dir/%n.log
		SlurmdParameters=config_overrides
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		MpiDefault=none
		MailProg=/bin/true
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU
		SchedulerParameters=batch_sched_delay=0,sched_interval=1
		MessageTimeout=60
		GresTypes=gpu
	CONF
	for node in "${nodes[@]}"; do
		mkdir -p "$dir/spool/$node"
		echo "NodeName=$node NodeHostname=$(hostname -s) NodeAddr=$address Port=$((++port)) CPUs=1$([[ $node != gpu* ]] || echo ' Gres=gpu:2')"
	done >>"$SLURM_CONF"
	echo "PartitionName=gpu Nodes=ALL Default=YES MaxTime=60 State=UP" >>"$SLURM_CONF"
	printf 'NodeName=gpu[1-%d] Name=gpu File=%s\n' "$count" /dev/null "$count" /dev/zero >"$dir/gres.conf"
}

start() {
	local node nodes=(cpu1)
	[[ $count =~ ^[1-9][0-9]?$ ]] || die "NODES must be from 1 to 99"
	[ -z "$(ls -A "$dir")" ] || die "$dir is not empty"
	for ((node = 1; node <= count; node++)); do nodes+=("gpu$node"); done
	configure
	trap 'tail -n 5 "$dir"/*.log >&2; stop' EXIT
	mkdir "$dir/state"
	(umask 077 && head -c 128 /dev/urandom >"$dir/munge.key")
	# Without --force, munged refuses a folder that other users cannot enter.
	munged --force --key-file="$dir/munge.key" --socket="$dir/munge.socket" --pid-file="$dir/munged.pid" \
		--log-file="$dir/munged.log" --seed-file="$dir/munged.seed" 2>>"$dir/start.log"
	slurmctld 2>>"$dir/start.log"
	for node in "${nodes[@]}"; do slurmd -N "$node" 2>>"$dir/start.log"; done
	until [ "$(sinfo --noheader --Node --format=%T 2>>"$dir/start.log" | grep -cx idle)" = ${#nodes[@]} ]; do
		[ $SECONDS -lt 120 ] || die "the nodes did not come up"
		sleep 0.2
	done
	trap - EXIT
	echo "export SLURM_CONF=$SLURM_CONF"
}

# Succeeds if process $1 is a live daemon of this cluster: a number may have been used again.
ours() { grep -qsxzF "SLURM_CONF=$SLURM_CONF" "/proc/$1/environ"; }

stop() {
	local file pid pids=() deadline=$((SECONDS + 30))
	[ -f "$dir/munge.key" ] || die "$dir holds no cluster"
	if ours "$(cat "$dir/slurmctld.pid" 2>/dev/null)"; then
		timeout 20 scancel --partition=gpu || true
		while [ $SECONDS -lt $deadline ] && [ -n "$(timeout 10 squeue --noheader)" ]; do sleep 0.2; done
	fi
	for file in "$dir"/*.pid; do
		pid=$(cat "$file" 2>/dev/null) && ours "$pid" && kill "$pid" && pids+=("$pid")
	done
	deadline=$((SECONDS + 10))
	for pid in "${pids[@]}"; do
		while ours "$pid"; do
			[ $SECONDS -lt $deadline ] || kill -KILL "$pid" || true
			sleep 0.1
		done
	done
}

[[ $# -ge 2 && $1 =~ ^(start|stop)$ ]] || die "usage: start DIR [NODES] | stop DIR"
[ "$1" = stop ] || mkdir -p "$2"
dir=$(realpath "$2") count=${3:-6}
# Slurm's files have no quoting, and the path of a socket holds 107 bytes.
[[ $dir =~ ^[A-Za-z0-9_./-]{1,70}$ ]] || die "DIR must be a path of at most 70 letters, digits and _./-"
export SLURM_CONF=$dir/slurm.conf
"$1"
