# shellcheck shell=bash
# Removes the bed, however much of it is there. Mounts need no step: they end with their processes.

teardown() {
  [[ ! /proc/self/ns/net -ef /run/netns/$bed ]] || die "cannot take the test bed down from inside it"
  await 30 kill_processes || die "some of the test bed's processes would not end"
  await 10 remove_cgroups || die "the pods' cgroups are still in use"
  [[ ! -e /run/netns/$bed ]] || ip netns delete "$bed"
  [[ ! -f $state/sysctl.conf ]] || sysctl -q --load "$state/sysctl.conf"
  rm -rf --one-file-system "$state"
}

# Succeeds once there is nothing left to kill.
kill_processes() {
  local pids
  mapfile -t pids < <(bed_processes)
  ((${#pids[@]})) || return 0
  kill -KILL "${pids[@]}"
  echo "still running: ${pids[*]}"
  return 1
}

# A bare pid from a file is never trusted: it may have passed to another process.
bed_processes() {
  local file leader cgroup
  for file in "$state"/pid/*; do
    leader=$(pid_of "${file##*/}") && pgrep --session "$leader"
  done
  ip netns pids "$bed" 2>/dev/null
  for cgroup in $(pod_cgroups); do cat "$cgroup/cgroup.procs" 2>/dev/null; done
}

pod_cgroups() {
  local hierarchy
  for hierarchy in $(cgroup_hierarchies); do
    [[ ! -d $hierarchy/$bed ]] || find "$hierarchy/$bed" -depth -type d
  done
}

remove_cgroups() { pod_cgroups | xargs --no-run-if-empty rmdir; }
