# shellcheck shell=bash
# Assembles images from local programs, so that the bed needs no Docker engine and no registry.

pause_image=localhost/pause:1

containerd_ctl() { ctr --address "$state/containerd.sock" --namespace k8s.io "$@"; }

redis_image() { echo "localhost/redis:$(redis-server --version | sed -E 's/.* v=([^ ]+).*/\1/')"; }

load_base_images() {
  load_image "$pause_image" '["sleep", "infinity"]' "sleep=/bin/sleep" >/dev/null
  load_image "$(redis_image)" '["redis-server"]' "redis-server=$tools/bin/redis-server" "redis-cli=$tools/bin/redis-cli" >/dev/null
}

# load_image REPOSITORY[:TAG] ENTRYPOINT NAME=FILE...: prints the reference. The default tag is a hash of the content.
load_image() (
  set -e
  reference=$1 entrypoint=$2
  shift 2
  work=$(mktemp -d -p "$state")
  trap 'rm -rf "$work"' EXIT
  assemble_root "$work/root" "$@"
  tar -C "$work/root" --sort name --mtime @0 --numeric-owner -cf "$work/layer.tar" .
  digest=$(sha256sum "$work/layer.tar" | cut -d' ' -f1)
  [[ $reference == *:* ]] || reference+=:${digest:0:12}

  cat >"$work/config.json" <<JSON
{"architecture": "$(dpkg --print-architecture)", "os": "linux",
 "config": {"User": "65532:65532", "Entrypoint": $entrypoint,
            "Env": ["PATH=/usr/local/bin", "SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$digest"]}}
JSON
  echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"$reference\"], \"Layers\": [\"layer.tar\"]}]" >"$work/manifest.json"
  tar -C "$work" -c config.json manifest.json layer.tar | containerd_ctl images import - >/dev/null
  echo "$reference"
)

assemble_root() {
  local root=$1 program name arrow path
  shift
  umask 022
  install -D -m 644 {,"$root"}/etc/ssl/certs/ca-certificates.crt
  install -d -m 1777 "$root/tmp"
  echo 'nonroot:x:65532:65532::/:/sbin/nologin' >"$root/etc/passwd"
  for program; do
    install -D "${program#*=}" "$root/usr/local/bin/${program%%=*}"
    # Libraries go where the loader looks by default. A static program lists none.
    while read -r name arrow path _; do
      if [[ $arrow == '=>' ]]; then
        [[ $path == /* ]] || die "${program#*=} needs $name, which is not installed"
        install -D "$path" "$root/usr/lib/${name##*/}"
      fi
      [[ $name != /* ]] || install -D "$name" "$root$name"
    done < <(ldd "$(realpath "${program#*=}")" 2>/dev/null)
  done
}
