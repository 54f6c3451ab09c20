# shellcheck shell=bash disable=SC2034
# Names, paths and messages that all scripts share.

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
chart=$repo/charts/autocomplete-operator
operator_namespace=autocomplete-system

# Names the network namespace, the pods' cgroup and the two folders.
bed=autocomplete-testbed
tools=/var/cache/$bed
state=/var/lib/$bed
node_ip=10.200.0.1

export PATH=$tools/bin:$PATH KUBECONFIG=$state/kubeconfig KUBECACHEDIR=$state/kubectl-cache

say() { echo "==> $*" >&2; }

die() {
  echo "error: $*" >&2
  exit 1
}

# await SECONDS COMMAND...: retries until COMMAND succeeds, and shows only its last output.
await() {
  local deadline=$((SECONDS + $1)) output
  shift
  until output=$("$@" 2>&1); do
    if ((SECONDS >= deadline)); then
      echo "$output" >&2
      return 1
    fi
    sleep 0.25
  done
  [[ -z $output ]] || echo "$output"
}

# cargo_binary ARGS...: runs cargo and prints where it put the program, whatever the profile and target folder.
cargo_binary() {
  (cd "$repo" && cargo "$@" --message-format json-render-diagnostics) |
    jq -enr 'inputs | select(.target.name == "autocomplete" and .target.kind == ["bin"] and .profile.test == false).executable'
}
