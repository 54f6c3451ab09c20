# shellcheck shell=bash
# The run's temporary folder, and the processes that end with it.

# PostgreSQL and OpenSearch refuse to run as root.
as_nobody=(setpriv --reuid nobody --regid nogroup --clear-groups)

# Points $state, where `spawn` keeps its logs and pids, away from the test bed's folder.
open_workspace() {
  state=$(mktemp -d -t autocomplete-bench.XXXXXX)
  trap close_workspace EXIT
  trap 'exit 130' INT
  trap 'exit 143' TERM HUP
  umask 022
  chmod 755 "$state"
  mkdir "$state"/{log,pid}
}

close_workspace() {
  local file
  trap '' INT TERM HUP
  for file in "$state"/pid/*; do stop "${file##*/}"; done
  rm -rf --one-file-system "$state"
}

# stop NAME...: at once, since no data is worth keeping.
stop() {
  local name pid signal
  for name; do
    pid=$(pid_of "$name") || continue
    # PostgreSQL's children leave its process group, so it has to end them itself.
    [[ $(cat "/proc/$pid/comm" 2>/dev/null) == postgres ]] && signal=QUIT || signal=KILL
    { kill "-$signal" -- "-$pid" && wait "$pid"; } 2>/dev/null || true
  done
}

# fail NAME MESSAGE: shows the end of a process's log, which is about to be deleted.
fail() {
  tail -n 20 "$state/log/$1.log" >&2
  die "${subject:+$subject: }$2"
}

# run_to_end NAME COMMAND...: unlike a command in the foreground, it does not hold up a signal.
run_to_end() {
  spawn "$@"
  wait $! || fail "$1" "$1 failed"
}

# until_up NAME COMMAND...: a caller that times the wait sets a shorter $pause.
until_up() {
  local deadline=$((SECONDS + 300 + phrase_count / 20000))
  until "${@:2}" &>/dev/null; do
    require_alive "$1"
    ((SECONDS < deadline)) || fail "$1" "$1 did not come up"
    sleep "${pause:-0.25}"
  done
}

require_alive() { pid_of "$1" >/dev/null || fail "$1" "$1 has died"; }

http() { curl --silent --show-error --fail-with-body --globoff "$@"; }

# pin NAME CORES: moves a process, its threads and its children.
pin() {
  local pid child
  pid=$(pid_of "$1") || fail "$1" "$1 has died"
  taskset --all-tasks -cp "$2" "$pid" >/dev/null
  # A child may end meanwhile.
  for child in $(pgrep --parent "$pid"); do taskset --all-tasks -cp "$2" "$child" &>/dev/null || true; done
}

# memory_of NAME VmRSS|VmHWM: in bytes, now or at its peak.
memory_of() { echo $(($(awk "/^$2/ {print \$2}" "/proc/$(pid_of "$1")/status") * 1024)); }

# megabytes BYTES
megabytes() { jq -r -L "$bench/lib" 'include "format"; megabytes' <<<"$1"; }

# micros_since EPOCHREALTIME
micros_since() { echo $((${EPOCHREALTIME//[.,]/} - ${1//[.,]/})); }

# seconds_since EPOCHREALTIME
seconds_since() {
  local tenths=$(($(micros_since "$1") / 100000))
  echo "$((tenths / 10)).$((tenths % 10))"
}
