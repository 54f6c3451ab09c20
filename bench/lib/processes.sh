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
    [[ $name == postgres ]] && signal=QUIT || signal=KILL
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

# until_up NAME COMMAND...
until_up() {
  local deadline=$((SECONDS + 300))
  until "${@:2}" &>/dev/null; do
    require_alive "$1"
    ((SECONDS < deadline)) || fail "$1" "$1 did not come up"
    sleep 0.25
  done
}

require_alive() { pid_of "$1" >/dev/null || fail "$1" "$1 has died"; }

http() { curl --silent --show-error --fail-with-body --globoff "$@"; }

# seconds_since EPOCHREALTIME
seconds_since() {
  local tenths=$(((${EPOCHREALTIME//[.,]/} - ${1//[.,]/}) / 100000))
  echo "$((tenths / 10)).$((tenths % 10))"
}
