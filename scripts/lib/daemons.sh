# shellcheck shell=bash
# Starts the bed's long-running processes, and recognises them later.

# nsenter, because `ip netns exec` remounts /sys and hides the cgroups from the kubelet.
# No proxy can be reached from in there.
enter=(nsenter "--net=/run/netns/$bed" env --unset={http,https,all}_proxy --unset={HTTP,HTTPS,ALL}_PROXY)
inside() { "${enter[@]}" "$@"; }

# spawn NAME COMMAND...: outlives the caller, with none of its environment.
spawn() {
  local name=$1
  shift
  setsid env --ignore-environment --chdir / PATH="$PATH" "$@" </dev/null >"$state/log/$name.log" 2>&1 &
  echo "$! $(birth $!)" >"$state/pid/$name"
}

daemon() { spawn "$1" "${enter[@]}" "${@:2}"; }

# birth PID: the boot and start time, which tell a process from a later one with its pid.
birth() {
  local stat fields
  stat=$(cat "/proc/$1/stat" 2>/dev/null) || return
  read -ra fields <<<"${stat##*) }"
  [[ ${fields[0]} != Z ]] && echo "$(</proc/sys/kernel/random/boot_id)/${fields[19]}"
}

# pid_of NAME: fails unless the process that was spawned under NAME still runs.
pid_of() {
  local pid born
  [[ -f $state/pid/$1 ]] && read -r pid born <"$state/pid/$1" || return
  [[ -n $born && $(birth "$pid") == "$born" ]] && echo "$pid"
}

# await_daemon NAME COMMAND...: waits for COMMAND to succeed, but not for a daemon that has died.
await_daemon() {
  local name=$1
  await 120 answers_or_died "$@" >/dev/null && pid_of "$name" >/dev/null && return
  tail -n 20 "$state/log/$name.log" >&2
  die "$name did not come up; the logs are in $state/log"
}

answers_or_died() { ! pid_of "$1" || "${@:2}"; }

# in_parallel FUNCTION...: lets all finish, so that none starts a daemon after a failure is reported.
in_parallel() {
  local job pids=() status=0
  for job; do
    "$job" &
    pids+=($!)
  done
  for job in "${pids[@]}"; do wait "$job" || status=$?; done
  return "$status"
}
