# shellcheck shell=bash
# etcd, the API server, the controllers and the scheduler.

audit_log=$state/log/audit.jsonl

start_control_plane() {
  start_api_server
  # At the default 20 calls a second, tests that run side by side would queue for their pods.
  daemon controller-manager kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false \
    --service-account-private-key-file "$state/pki/sa.key" --root-ca-file "$state/pki/apiserver.crt" \
    --flex-volume-plugin-dir "$state/flex" --kube-api-qps 100 --kube-api-burst 200
  daemon scheduler kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false
  restrict_namespace default
  restrict_namespace "$operator_namespace"
}

start_api_server() {
  local token
  token=$(openssl rand -hex 16)
  mkdir -m 700 "$state/pki"
  echo "$token,admin,admin,system:masters" >"$state/pki/tokens.csv"
  openssl genrsa -out "$state/pki/sa.key" 2048 2>/dev/null
  # Kubernetes' own components use the admin token, so only pods' writes are logged.
  cat >"$state/audit.yaml" <<YAML
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    userGroups: ["system:serviceaccounts"]
    verbs: [create, update, patch, delete, deletecollection]
YAML

  daemon etcd etcd --data-dir "$state/etcd" --listen-client-urls http://127.0.0.1:2379 \
    --advertise-client-urls http://127.0.0.1:2379 --listen-peer-urls http://127.0.0.1:2380
  daemon apiserver kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir "$state/pki" \
    --advertise-address "$node_ip" --service-cluster-ip-range "$service_cidr" \
    --token-auth-file "$state/pki/tokens.csv" --authorization-mode RBAC \
    --enable-admission-plugins OwnerReferencesPermissionEnforcement \
    --audit-policy-file "$state/audit.yaml" --audit-log-path "$audit_log" \
    --service-account-issuer https://kubernetes.default.svc --service-account-key-file "$state/pki/sa.key" \
    --service-account-signing-key-file "$state/pki/sa.key" --kubelet-preferred-address-types InternalIP
  await_daemon apiserver test -s "$state/pki/apiserver.crt"
  write_kubeconfig "$token"
  await_daemon apiserver inside kubectl get --raw /readyz
}

write_kubeconfig() (
  umask 077
  cat >"$KUBECONFIG" <<YAML
apiVersion: v1
kind: Config
clusters: [{name: testbed, cluster: {server: "https://$node_ip:6443", certificate-authority: $state/pki/apiserver.crt}}]
users: [{name: admin, user: {token: "$1"}}]
contexts: [{name: testbed, context: {cluster: testbed, user: admin}}]
current-context: testbed
YAML
)

restrict_namespace() {
  inside kubectl apply --server-side -f - >/dev/null <<YAML
apiVersion: v1
kind: Namespace
metadata: {name: $1, labels: {pod-security.kubernetes.io/enforce: restricted}}
YAML
}
