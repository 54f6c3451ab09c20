# shellcheck shell=bash
# Times the operator's answer to a sudden rush, and to the loss of its leader. Part of scripts/measure.

server_pods=app.kubernetes.io/component=server,autocomplete-operator.io/index=shop

# shoppers LABEL CONNECTIONS SECONDS QUERY_FILE: each connection makes about ten requests a second.
shoppers() {
  wrk --threads 1 --connections "$2" --duration "$3" --timeout 10 --script "$repo/scripts/lib/rush.lua" "$shop_url" -- "$4" 100 |
    awk -v label="$1" '/^Requests\/sec/ {rate = $2} /Socket errors|Non-2xx/ {$1 = $1; errors = errors "; " $0}
      END {printf "%s: %d requests/s%s\n", label, rate, errors ? errors : "; none failed"}'
}

# watch_for SECONDS JSONPATH KUBECTL_GET_ARGUMENTS...: one line for each change.
watch_for() { timeout "$1" kubectl get "${@:3}" --watch-only --output "jsonpath=$2{'\n'}" || (($? == 124)); }

report_replicas() {
  local replicas last=2
  while read -r replicas; do
    ((replicas == last)) || report "step to $replicas replicas" "$(<"$1")"
    last=$replicas
  done
}

has_answered() { [[ $(curl --silent --max-time 2 "http://$1:9090/traffic") == *'"requests":'[1-9]* ]]; }

report_answers() {
  local ready address seen=" "
  while read -r ready address; do
    [[ $ready == True && $seen != *" $address "* ]] || continue
    seen+="$address "
    { await 15 has_answered "$address" && report "step to a new server's first answer" "$(<"$1")"; } &
  done
  wait
}

until_two_servers() {
  until_status server.desiredReplicas 2 >/dev/null
  await 120 has_pods 2 --selector "$server_pods" || die "the servers did not return to the floor"
}

has_pods() { [[ $(kubectl get pods "${@:2}" --no-headers | wc -l) == "$1" ]]; }

# A fifth of the default rate for each server, so that a step from 1,000 to 6,000 requests/s is in the proportions of
# one from 5,000 to 30,000.
measure_rush() {
  local stepped
  stepped=$(mktemp)
  shop_url=http://$(kubectl get service shop -o 'jsonpath={.spec.clusterIP}')
  kubectl patch aci/shop --type merge \
    --patch '{"spec": {"server": {"requestsPerSecondPerReplica": 1000, "scaleDownAfter": "20s"}}}' >/dev/null
  until_two_servers
  say "load average: $(cut -d' ' -f1 /proc/loadavg)"
  watch_for 33 '{.spec.replicas}' deployment/shop-server | report_replicas "$stepped" &
  watch_for 33 '{.status.conditions[?(@.type=="Ready")].status} {.status.podIP}' pods --selector "$server_pods" |
    report_answers "$stepped" &
  shoppers "usual traffic" 100 35 "$1" &
  # At any moment of the operator's second.
  sleep "5.$((RANDOM % 10))"
  echo "${EPOCHREALTIME/./}" >"$stepped"
  shoppers "added traffic" 500 29 "$1"
  wait
  rm "$stepped"
}

leader() { kubectl -n "$operator_namespace" get lease autocomplete-operator -o 'jsonpath={.spec.holderIdentity}'; }

# measure_failover LABEL SIGNAL. The pod goes too, or its restarted container would resume the lease at once.
measure_failover() {
  local pod container pid started acquired
  await 60 has_pods 2 -n "$operator_namespace"
  kubectl -n "$operator_namespace" wait pods --all --for condition=Ready >/dev/null
  pod=$(leader)
  container=$(kubectl -n "$operator_namespace" get pod "$pod" -o 'jsonpath={.status.containerStatuses[0].containerID}')
  for pid in $(pgrep --full 'bin/autocomplete operator'); do
    grep -q "${container#*//}" "/proc/$pid/cgroup" || continue
    started=${EPOCHREALTIME/./}
    kill -s "$2" "$pid"
  done
  kubectl -n "$operator_namespace" delete pod "$pod" --force --grace-period 0 &>/dev/null
  await 60 has_other_leader "$pod" || die "no replica took over from $pod"
  acquired=$(kubectl -n "$operator_namespace" get lease autocomplete-operator -o 'jsonpath={.spec.acquireTime}')
  report "$1" "$started" "$(date --date "$acquired" +%s%6N)"
}

has_other_leader() { [[ $(leader) != @(""|"$1") ]]; }
