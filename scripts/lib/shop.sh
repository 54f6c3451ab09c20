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

# Applies the index and imports a phrase file.
open_shop() {
  create_topics
  apply_index
  find_admin
  admin POST import --data-binary "@$1"
}
