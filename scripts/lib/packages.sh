# shellcheck shell=bash
# Installs what the build and the test bed need, and does nothing when all is there.

install_packages() {
  mkdir -p "$tools/bin"
  install_debian
  install_kubernetes
  install_conda redis redis-server
  link_tools redis redis-server redis-cli
  install_conda valkey valkey-server
  link_tools valkey valkey-server
  install_kafka
  install_rust
}

install_kubernetes() {
  install_conda kubernetes kubernetes-{server,node,client}=1.34 kubernetes-helm=4 coredns
  link_tools kubernetes kube-{apiserver,controller-manager,scheduler,proxy} kubelet kubectl helm coredns
}

install_debian() {
  local wanted=(
    build-essential pkg-config libssl-dev zlib1g-dev
    etcd-server containernetworking-plugins iptables iproute2 conntrack procps
    postgresql-15 pgbouncer openjdk-17-jre-headless maven kcat
    ca-certificates curl jq lua-check openssl shellcheck socat
  )
  # Docker's packages bring their own, and conflict with Debian's.
  command -v containerd >/dev/null || wanted+=(containerd runc)
  install_apt "${wanted[@]}"
}

# install_apt PACKAGE...
install_apt() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  say "installing ${missing[*]}"
  apt-get update -qq
  without_starting_daemons env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}" >/dev/null
  # Nor should they start at the next boot.
  if command -v systemctl >/dev/null; then
    for package in "${missing[@]}"; do
      case $package in
        containerd | etcd-server | pgbouncer | postgresql-15) systemctl --quiet disable "${package%-*}" || true ;;
      esac
    done
  fi
}

without_starting_daemons() (
  policy=/usr/sbin/policy-rc.d
  if [[ ! -e $policy ]]; then
    trap 'rm -f "$policy"' EXIT
    printf '#!/bin/sh\nexit 101\n' >$policy
    chmod +x $policy
  fi
  "$@"
)

# install_conda ENVIRONMENT SPEC...: the stamp is written last, so an interrupted install is done again.
install_conda() {
  local prefix=$tools/$1
  shift
  [[ -f $prefix/.installed && $(<"$prefix/.installed") == "$*" ]] && return
  command -v micromamba >/dev/null ||
    die "micromamba is needed to install $* from conda-forge; see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  say "installing $*"
  rm -rf "$prefix"
  micromamba create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >/dev/null
  echo "$*" >"$prefix/.installed"
}

# link_tools ENVIRONMENT PROGRAM...: a whole environment on PATH would shadow the system's programs.
link_tools() {
  local prefix=$tools/$1 program
  shift
  for program; do
    [[ $tools/bin/$program -ef $prefix/bin/$program ]] || ln -sf "$prefix/bin/$program" "$tools/bin/"
  done
}

install_kafka() {
  local source=$repo/scripts/kafka prefix=$tools/kafka
  if ! cmp -s "$source/pom.xml" "$prefix/.installed"; then
    say "installing Apache Kafka"
    rm -rf "$prefix"
    mkdir -p "$prefix"
    cp "$source/pom.xml" "$prefix/"
    mvn --batch-mode --quiet --file "$prefix/pom.xml" dependency:copy-dependencies -DoutputDirectory="$prefix/libs" >&2
    mv "$prefix/pom.xml" "$prefix/.installed"
  fi
  install -C "$source/kafka-tool" "$tools/bin/"
}

# Clippy works only with the compiler that it was built with, so the whole toolchain comes along.
install_rust() {
  local version
  version=$(cargo --version 2>/dev/null | cut -d' ' -f2) || true
  printf '%s\n' 1.95 "$version" | sort --check=quiet --version-sort &&
    cargo clippy --version &>/dev/null && cargo fmt --version &>/dev/null && return
  install_conda rust rust=1.95
  link_tools rust cargo cargo-clippy cargo-fmt clippy-driver rustc rustdoc rustfmt
}
