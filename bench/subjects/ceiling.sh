# shellcheck shell=bash
# Bare axum, which gets the same requests as the read API and gives each the same reply.

subject_ceiling() {
  spawn server taskset -c "$server_core" "$state/tool" ceiling "$address"
  until_up server http "http://$address/api/v1/autocomplete"
  prepare_requests "$read_api"
  measure
  stop server
}
