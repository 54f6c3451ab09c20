# shellcheck shell=bash
# The network namespace, which has no route out, and the one way into it from the host.

service_cidr=10.96.0.0/16

require_running() { [[ -e /run/netns/$bed ]] || die "the test bed is not running; try: scripts/testbed up"; }

create_network() {
  ip netns add "$bed"
  inside ip -batch - <<IP
link set lo up
link add node0 type veth peer name node1
addr add $node_ip/24 dev node0
link set node0 up
link set node1 up
route add $service_cidr dev node0 src $node_ip
IP
  # Replies between pods must pass iptables too, or Services break.
  [[ -d /proc/sys/net/bridge ]] || modprobe br_netfilter
  inside sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
}

# forward SERVICE PORT: a Unix socket joins the two halves, since files cross network namespaces.
forward() {
  local service=$1 port=$2 address socket=$state/forward-$2.sock
  require_running
  if [[ ! $port =~ ^[1-9][0-9]{0,4}$ ]] || ((port > 65535)); then die "not a port: $port"; fi
  [[ -z $(ss -Hltn "sport = :$port") ]] || die "port $port is in use"
  address=$(inside kubectl get service "$service" -o 'jsonpath={.spec.clusterIP}:{.spec.ports[0].port}')
  daemon "forward-$port-inside" socat "UNIX-LISTEN:$socket,fork,unlink-early,backlog=128" "TCP:$address,nodelay"
  await_daemon "forward-$port-inside" test -S "$socket"
  spawn "forward-$port" socat "TCP-LISTEN:$port,bind=127.0.0.1,fork,reuseaddr,nodelay,backlog=128" "UNIX-CONNECT:$socket"
  await_daemon "forward-$port" listens "forward-$port"
}

listens() { [[ $(ss -Hltnp) == *"pid=$(pid_of "$1"),"* ]]; }
