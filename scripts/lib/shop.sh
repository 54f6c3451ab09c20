# shellcheck shell=bash
# The example index on the test bed. These run inside the bed.

create_topics() {
  local topic
  for topic in search-events product-events; do
    kafka-tool org.apache.kafka.tools.TopicCommand --bootstrap-server "$TESTBED_KAFKA" \
      --create --if-not-exists --topic "$topic" --partitions 2 >/dev/null
  done
}

apply_index() {
  kubectl patch --local -f "$repo/examples/minimal.yaml" --type merge -o yaml \
    --patch "{\"spec\": {\"kafka\": {\"brokers\": [\"$TESTBED_KAFKA\"]}}}" | kubectl apply -f -
  kubectl wait aci/shop --for condition=Ready --timeout 3m && return
  kubectl get aci,pods >&2
  die "the index did not become ready"
}

secret_value() { kubectl get secret "$1" -o "jsonpath={.data.$2}" | base64 --decode; }

find_admin() {
  admin_url=http://$(kubectl get service shop-admin -o 'jsonpath={.spec.clusterIP}')
  admin_token=$(secret_value shop-admin token)
}

# admin METHOD PATH [CURL ARGUMENTS], after find_admin.
admin() {
  # The retries cover the moment between a pod's readiness and its Service's routes.
  # The token goes through stdin to stay out of the process list.
  curl --silent --show-error --fail-with-body --retry 5 --retry-connrefused --write-out '\n' \
    --header @- --request "$1" "$admin_url/api/v1/$2" "${@:3}" <<<"Authorization: Bearer $admin_token"
}

suggests() { curl --silent --fail "$1/api/v1/autocomplete?q=$2" | grep -q "\[\"$2\""; }

# Applies the index, imports a phrase file, and waits until all of it is served.
open_shop() {
  local url
  create_topics
  apply_index
  find_admin
  admin POST import --data-binary "@$1"
  # Changes are served in order, so a marker that is imported last shows that the rest is there.
  url=http://$(kubectl get service shop -o 'jsonpath={.spec.clusterIP}')
  admin POST 'import?source=marker' --data-binary zzmarker >/dev/null
  await 300 suggests "$url" zzmarker || die "the import was not served; see: scripts/testbed run kubectl describe aci shop"
  admin POST 'import?source=marker&replace=true&allowEmpty=true' >/dev/null
}
