# shellcheck shell=bash
# The one node: containerd, the kubelet, kube-proxy and DNS.

pod_cidr=10.244.0.0/24

start_runtime() {
  mkdir -p "$state/cni"
  cat >"$state/cni/10-bridge.conflist" <<JSON
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{
  "type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "ranges": [[{"subnet": "$pod_cidr"}]], "routes": [{"dst": "0.0.0.0/0"}]}}]}
JSON
  cat >"$state/containerd.toml" <<TOML
version = 2
root = "$state/containerd"
grpc.address = "$state/containerd.sock"
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$pause_image"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
netns_mounts_under_state_dir = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$state/cni" }
TOML
  # In a mount namespace, the pods' mounts end with the last process, and the paths that
  # these programs insist on stay apart from those of a Docker or a kubelet on the host.
  # shellcheck disable=SC2016
  daemon containerd unshare --mount sh -ec '
    for path in /run/containerd /var/lib/cni /var/lib/kubelet /var/log/containers; do
      mkdir -p "$path" "$1/private$path"
      mount --bind "$1/private$path" "$path"
    done
    exec containerd --config "$1/containerd.toml"' sh "$state"
  await_daemon containerd containerd_ctl version
  load_base_images
}

start_node() {
  local hierarchy
  for hierarchy in $(cgroup_hierarchies); do mkdir -p "$hierarchy/$bed"; done
  # The kubelet changes these for the whole machine; teardown puts them back.
  sysctl vm.overcommit_memory vm.panic_on_oom kernel.panic kernel.panic_on_oops \
    kernel.keys.root_maxkeys kernel.keys.root_maxbytes >"$state/sysctl.conf"
  cat >"$state/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$state/containerd.sock
address: $node_ip
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
cgroupRoot: /$bed
clusterDNS: [$node_ip]
clusterDomain: cluster.local
resolvConf: ""
failSwapOn: false
maxPods: 250
podLogsDir: $state/log/pods
volumePluginDir: $state/flex
# A collected image could not be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 100Mi}
YAML
  cat >"$state/Corefile" <<DNS
cluster.local {
  bind $node_ip
  kubernetes cluster.local {
    kubeconfig $KUBECONFIG testbed
  }
}
DNS
  daemon kubelet nsenter --mount --target "$(pid_of containerd)" kubelet --config "$state/kubelet.yaml" \
    --kubeconfig "$KUBECONFIG" --hostname-override node --node-ip "$node_ip"
  daemon proxy kube-proxy --kubeconfig "$KUBECONFIG" --hostname-override node --cluster-cidr "$pod_cidr" \
    --conntrack-max-per-core 0
  daemon dns coredns -conf "$state/Corefile"

  await_daemon kubelet inside kubectl wait node/node --for condition=Ready --timeout 1s
  await_daemon controller-manager inside kubectl get serviceaccount default
  await_daemon scheduler probe --insecure https://127.0.0.1:10259/readyz
  await_daemon proxy probe --cacert "$state/pki/apiserver.crt" "https://${service_cidr%.*}.1/readyz"
  await_daemon dns dns_listens
}

probe() { inside curl --fail --silent --show-error --max-time 1 "$@"; }

dns_listens() { [[ -n $(inside ss -Hlun 'sport = :53') ]]; }

cgroup_hierarchies() { findmnt --list --noheadings --types cgroup,cgroup2 --output TARGET; }
