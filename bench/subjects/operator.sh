# shellcheck shell=bash
# The operator with many indexes, under the chart's RBAC. Nothing runs their pods, so none becomes Ready.

: "${BENCH_INDEXES:=500}"
index_namespaces=10
# Every index is looked at again within this time.
rest_seconds=60
edits=40

install_operator() {
  [[ $BENCH_INDEXES =~ ^[1-9][0-9]*$ ]] || die "BENCH_INDEXES must be a whole number above 0"
  install_apt etcd-server openssl
  install_kubernetes
}

subject_operator() {
  # The bed's functions then act in this run's network namespace and folder.
  local enter=(env --unset={https_proxy,HTTPS_PROXY}) audit_log=$state/log/audit.jsonl began
  local -x KUBECONFIG=$state/kubeconfig KUBECACHEDIR=$state/kubectl-cache
  ip address replace "$node_ip/32" dev lo
  start_api_server
  install_chart
  create_indexes

  began=$EPOCHREALTIME
  start_operator
  until_up operator has_gone_through_all
  until_up operator has_stopped_writing
  figure "$BENCH_INDEXES new indexes, until the last write" "$(($(last_write) - ${began%[.,]*})) s"
  measure_rest
  watch_servers
  measure_edits "An edit reaches its Deployment" 3
  figure "Memory, peak" "$(operator_memory VmHWM)"

  # After SIGTERM the lease is free at once.
  kill "$(pid_of operator)"
  wait "$(pid_of operator)" 2>/dev/null || true
  began=$EPOCHREALTIME
  start_operator
  measure_edits "The same, from the moment of a restart" 4
  until_up operator has_gone_through_all
  figure "All reconciled after the restart, and the edits done" "$(seconds_since "$began") s"
  figure "Memory, peak after the restart" "$(operator_memory VmHWM)"
  stop operator watch apiserver etcd
}

# Also writes the operator's kubeconfig, and curl's options for calls as the admin.
install_chart() {
  local account=(--namespace "$operator_namespace") token
  restrict_namespace "$operator_namespace"
  inside helm install autocomplete-operator "$chart" "${account[@]}" &>"$state/log/helm.log" || fail helm "helm failed"
  inside kubectl wait --for condition=Established crd --all >/dev/null
  token=$(inside kubectl create token autocomplete-operator "${account[@]}")
  KUBECONFIG=$state/operator.kubeconfig write_kubeconfig "$token"
  KUBECONFIG=$state/operator.kubeconfig kubectl config set-context --current "${account[@]}" >/dev/null
  as_admin=(--cacert "$state/pki/apiserver.crt" --oauth2-bearer "$(cut -d, -f1 "$state/pki/tokens.csv")" --noproxy '*')
}

# kube_api PATH CURL_OPTION...
kube_api() { http "${as_admin[@]}" "https://$node_ip:6443$1" "${@:2}"; }

# Every fifth has flash sales.
create_indexes() {
  jq -n --argjson indexes "$BENCH_INDEXES" --argjson namespaces "$index_namespaces" '
    (range($namespaces) | "shops-\(.)"
      | {apiVersion: "v1", kind: "Namespace", metadata: {name: .}},
        {apiVersion: "v1", kind: "Secret", metadata: {namespace: ., name: "db"}, stringData: {uri: "postgres://db/shop"}}),
    (range($indexes) | {
      apiVersion: "autocomplete-operator.io/v1alpha1", kind: "AutocompleteIndex",
      metadata: {namespace: "shops-\(. % $namespaces)", name: "shop-\(.)"},
      spec: {
        postgres: {urlSecretRef: {name: "db", key: "uri"}},
        flashSales: [select(. % 5 == 0)
          | {name: "launch", start: (now + 86400 | todate), duration: "2h", replicas: 12, promote: ["iPhone 17"]},
            {name: "daily", schedule: (now + 43200 | strftime("0 %H * * *")), duration: "1h", replicas: 6}]
      }
    })' | inside kubectl create --save-config --validate=false -f - >/dev/null
}

start_operator() {
  spawn operator KUBECONFIG="$state/operator.kubeconfig" "$state/autocomplete" operator \
    --image autocomplete --redis-image redis --identity bench --metrics-listen "$address"
}

has_gone_through_all() { (($(http "http://$address/metrics" | grep -c 'operator_index_ready{') == BENCH_INDEXES)); }

has_stopped_writing() {
  local before
  before=$(writes_to '!=' leases)
  sleep 3
  (($(writes_to '!=' leases) == before))
}

# In Unix seconds.
last_write() {
  date +%s -d "$(jq -nr 'last(inputs | select(.objectRef.resource != "leases")).stageTimestamp' "$audit_log")"
}

# writes_to ==|!= RESOURCE
writes_to() { jq -n "[inputs.objectRef.resource | select(. $1 \"$2\")] | length" "$audit_log"; }

# The operator is the only service account that calls.
requests() {
  kube_api /metrics | awk '/^apiserver_flowcontrol_dispatched_requests_total.*"service-accounts"/ { printf "%d", $2 }'
}

operator_memory() { awk -v key="$1:" '$1 == key { printf "%.1f MiB", $2 / 1024 }' "/proc/$(pid_of operator)/status"; }

usage_so_far() {
  echo "$(writes_to '!=' leases) $(writes_to '==' leases) $(requests)" \
    "$(awk '{ print $14 + $15 }' "/proc/$(pid_of operator)/stat")"
}

measure_rest() {
  local before writes renewals calls ticks
  read -ra before <<<"$(usage_so_far)"
  run_to_end rest sleep "$rest_seconds"
  require_alive operator
  read -r writes renewals calls ticks <<<"$(usage_so_far)"
  ((writes -= before[0], renewals -= before[1], calls -= before[2], ticks -= before[3])) || true
  figure "API writes in $rest_seconds s at rest" "$writes, and $renewals to the Lease"
  figure "API reads at rest" "$(((calls - writes - renewals) / rest_seconds))/s"
  figure "CPU at rest" "$((ticks * 1000 / $(getconf CLK_TCK) / rest_seconds)) millicores"
  figure "Memory, settled" "$(operator_memory VmRSS)"
}

# Logs the name and time of each change to a servers' Deployment.
watch_servers() {
  local query='labelSelector=app.kubernetes.io/component=server&watch=true&resourceVersion'
  query+="=$(kube_api '/apis/apps/v1/deployments?limit=1' | jq -r .metadata.resourceVersion)"
  spawn watch bash -c 'curl "$@" | jq --unbuffered -c "{name: .object.metadata.name, at: now}"' watch \
    --silent --no-buffer "${as_admin[@]}" "https://$node_ip:6443/apis/apps/v1/deployments?$query"
}

# measure_edits LABEL REPLICAS: half of the edits add servers, which has a short cut, and half change their pods.
measure_edits() {
  local edit index server count=$((edits < BENCH_INDEXES ? edits : BENCH_INDEXES))
  : >"$state/edits"
  for ((edit = 0; edit < count; edit++)); do
    index=$(((count - 1 - edit) * BENCH_INDEXES / count))
    ((edit % 2)) && server="{\"replicas\": $2}" || server="{\"allowedOrigins\": [\"https://$2.example\"]}"
    echo "{\"name\": \"shop-$index-server\", \"at\": ${EPOCHREALTIME/,/.}}" >>"$state/edits"
    kube_api "/apis/autocomplete-operator.io/v1alpha1/namespaces/shops-$((index % index_namespaces))/autocompleteindexes/shop-$index" \
      -X PATCH -H 'Content-Type: application/merge-patch+json' -d "{\"spec\": {\"server\": $server}}" >/dev/null
    sleep 0.1
  done
  until_up operator edit_delays
  figure "$1" "$(edit_delays)"
}

# Fails until every edit has had its effect.
edit_delays() {
  jq -ers --slurpfile changes "$state/log/watch.log" '
    map(. as $edit | first($changes[] | select(.name == $edit.name and .at > $edit.at)).at - .at | . * 1000 | round) as $ms
    | select(($ms | length) == length) | $ms | sort
    | "median \(.[length / 2 | floor]) ms, worst \(.[-1]) ms of \(length)"' "$state/edits"
}
