#!/usr/bin/env bash
# A real one-node Kubernetes cluster, sealed in user, network, mount, PID, UTS, IPC and cgroup namespaces of its own.
# No interface leads out of it, so commands run inside, and images are made inside.
#
#   node.sh STATE up                              start an empty cluster; its logs are in STATE/log
#   node.sh STATE exec COMMAND...                 run a command inside, with KUBECONFIG set
#   node.sh STATE image NAME:TAG FOLDER PROGRAM   make an image of a folder, which runs PROGRAM as user 65532
#   node.sh STATE load NAME:TAG ARCHIVE           load an OCI image archive under that name
#   node.sh STATE down                            end its processes and remove its cgroups
#
# It needs root, and a kernel with user namespaces, veth, bridge and netfilter NAT. scripts/e2e.sh installs its programs.
# /run, /var/lib and /var/log are private inside, so keep STATE and the programs elsewhere.
set -euo pipefail

fail() {
  echo "node.sh: $*" >&2
  exit 1
}

(($# >= 2)) || fail "usage: node.sh STATE up|exec|image|load|down"
self=$(realpath "$0")
state=$(realpath --canonicalize-missing "$1")
action=$2
shift 2

node_ip=10.200.0.1
pod_range=10.244.0.0/24
service_range=10.96.0.0/24
api_service_ip=10.96.0.1
pause_image=node.test/pause:1
export KUBECONFIG=$state/kubeconfig KUBECACHEDIR=/run/node/kubectl CONTAINERD_ADDRESS=/run/node/containerd.sock

# Repeats a command until it succeeds.
retry() {
  local deadline=$((SECONDS + 180))
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || fail "gave up waiting for: $*"
    sleep 0.2
  done
}

# When a live process started, in clock ticks since boot.
start_time() {
  sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" {print $20}'
}

# Sets init_pid to the cluster's first process. Its start time must match too, as the id may have been reused.
is_running() {
  local started
  [[ -s $state/init ]] || return 1
  read -r init_pid started <"$state/init"
  [[ $(start_time "$init_pid") == "$started" ]]
}

run_inside() {
  is_running || fail "the cluster is not up"
  nsenter --target "$init_pid" --user --net --mount --pid --uts --ipc --cgroup --wdns="$PWD" "$@"
}

up() {
  down
  mkdir -p "$state/log"
  : >"$state/log/node.log"
  trap 'down; echo "node.sh: see $state/log" >&2' EXIT
  create_cgroups

  env -i PATH="$PATH" setsid unshare --user "$self" "$state" _seal </dev/null &>"$state/log/node.log" &
  local outer_pid=$!
  retry grep -qx sealing "$state/log/node.log"
  # The kubelet accepts read-only sysctls only in a user namespace, which it recognises by a partial map.
  echo "0 0 65536" >"/proc/$outer_pid/gid_map"
  echo "0 0 65536" >"/proc/$outer_pid/uid_map"
  retry grep -qx booting "$state/log/node.log"
  init_pid=$(pgrep --parent "$outer_pid")
  echo "$init_pid $(start_time "$init_pid")" >"$state/init"

  until [[ -e $state/ready ]]; do
    is_running || fail "$(tail -n 3 "$state/log/node.log")"
    sleep 0.2
  done
  trap - EXIT
}

# Makes a cgroup below the caller's in each hierarchy, so that the caller's limits still hold.
# Lists them in STATE/cgroups, each with its hierarchy's mount point and controllers.
create_cgroups() {
  local name controllers path filter mount_point cgroup
  name=node-$(cksum <<<"$state" | cut -d' ' -f1)
  while IFS=: read -r _ controllers path; do
    if [[ $controllers ]]; then
      filter=(--types cgroup --options "$controllers")
    else
      filter=(--types cgroup2)
    fi
    mount_point=$(findmnt --noheadings --first-only --output TARGET "${filter[@]}") || continue
    cgroup=$mount_point${path%/}/$name
    echo "$cgroup $mount_point $controllers" >>"$state/cgroups"
    mkdir -p "$cgroup"
    if [[ $controllers == *cpuset* ]]; then
      cat "$cgroup/../cpuset.cpus" >"$cgroup/cpuset.cpus"
      cat "$cgroup/../cpuset.mems" >"$cgroup/cpuset.mems"
    fi
  done </proc/self/cgroup
}

# Runs in the new user namespace. Once `up` has mapped its users, it enters all the other namespaces.
seal() {
  local cgroup
  echo sealing
  retry grep -q . /proc/self/uid_map
  while read -r cgroup _; do
    echo $$ >"$cgroup/cgroup.procs"
  done <"$state/cgroups"
  exec unshare --net --mount --pid --uts --ipc --cgroup --fork --kill-child --mount-proc "$self" "$state" _boot
}

# The cluster's first process.
boot() {
  [[ $$ == 1 ]] || fail "not in a PID namespace of its own"
  echo booting
  cd "$state"
  set_up_mounts
  set_up_network
  write_credentials
  write_configuration
  start_components
  touch ready
  wait
}

set_up_mounts() {
  local folder mount_point controllers
  for folder in /run /var/lib /var/log; do
    mount --no-mtab -t tmpfs -o mode=755 tmpfs "$folder"
  done
  mkdir -p /run/node/cni
  # The machine's settings become read-only. Those of this network namespace stay writable.
  mount --bind /proc/sys /proc/sys
  mount --bind /proc/sys/net /proc/sys/net
  mount -o remount,bind,ro /proc/sys
  mount -t sysfs -o ro sysfs /sys
  # Mounted anew in this cgroup namespace, the hierarchies show only the cluster's own cgroups.
  mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
  while read -r _ mount_point controllers; do
    mkdir -p "$mount_point"
    if [[ $controllers ]]; then
      mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$mount_point"
    else
      mount -t cgroup2 cgroup2 "$mount_point"
    fi
  done <cgroups
  mount --make-rshared /
}

# A bridge with no ports carries the node's address. There is no default route.
set_up_network() {
  hostname node
  ip link set lo up
  ip link add node0 type bridge
  ip address add "$node_ip/32" dev node0
  ip link set node0 up
  ip route add "$service_range" dev node0 src "$node_ip"
  echo 1 >/proc/sys/net/ipv4/ip_forward
}

write_credentials() (
  umask 077
  local new_key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
  openssl ecparam -name prime256v1 -genkey -noout -out accounts.key
  openssl ec -in accounts.key -pubout -out accounts.pub
  openssl req -x509 "${new_key[@]}" -subj /CN=ca -keyout ca.key -out ca.crt
  openssl req -x509 "${new_key[@]}" -subj /CN=server -CA ca.crt -CAkey ca.key -keyout server.key -out server.crt \
    -addext basicConstraints=CA:FALSE -addext "subjectAltName=IP:127.0.0.1,IP:$node_ip,IP:$api_service_ip,DNS:kubernetes.default.svc"
  openssl rand -hex 16 >token
  echo "$(<token),admin,admin,system:masters" >tokens.csv
  cat >kubeconfig <<YAML
apiVersion: v1
kind: Config
current-context: node
contexts: [{name: node, context: {cluster: node, user: admin}}]
clusters: [{name: node, cluster: {server: "https://$node_ip:6443", certificate-authority: "$state/ca.crt"}}]
users: [{name: admin, user: {token: "$(<token)"}}]
YAML
)

write_configuration() {
  cat >/run/node/containerd.toml <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
grpc.address = "$CONTAINERD_ADDRESS"

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$pause_image"
# A user namespace may not lower it.
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
containerd.snapshotter = "native"
cni = {bin_dir = "/usr/lib/cni", conf_dir = "/run/node/cni"}
TOML
  cat >/run/node/cni/10-pods.conflist <<JSON
{
  "cniVersion": "0.4.0",
  "name": "pods",
  "plugins": [{"type": "ptp", "ipam": {"type": "host-local", "subnet": "$pod_range", "routes": [{"dst": "0.0.0.0/0"}]}}]
}
JSON
  cat >/run/node/kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: {KubeletInUserNamespace: true}
containerRuntimeEndpoint: unix://$CONTAINERD_ADDRESS
cgroupDriver: cgroupfs
failSwapOn: false
failCgroupV1: false
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
clusterDNS: [$node_ip]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: /run/node/flex
oomScoreAdj: 0
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
YAML
  cat >/run/node/Corefile <<COREFILE
.:53 {
  bind $node_ip
  errors
  kubernetes cluster.local {
    kubeconfig $KUBECONFIG node
  }
}
COREFILE
}

# Runs a component in the background. If it ends, so does the whole cluster.
start() {
  {
    "$@" &>"log/$1.log" || true
    echo "$1 exited: $(tail -n 1 "log/$1.log")"
    kill -USR1 1
  } &
}

start_components() {
  trap 'exit 1' USR1
  start etcd --data-dir /var/lib/etcd
  start containerd --config /run/node/containerd.toml
  start kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address="$node_ip" \
    --service-cluster-ip-range="$service_range" --tls-cert-file=server.crt --tls-private-key-file=server.key \
    --token-auth-file=tokens.csv --authorization-mode=RBAC --kubelet-preferred-address-types=InternalIP \
    --service-account-issuer=https://kubernetes.default.svc --service-account-key-file=accounts.pub \
    --service-account-signing-key-file=accounts.key

  retry ctr version
  mkdir /run/node/pause
  cp "$(command -v busybox)" /run/node/pause/
  make_image "$pause_image" /run/node/pause /busybox sleep 2147483647

  retry kubectl get --raw /readyz
  # Each controller has an account of its own, as in a real cluster. The webhook knows a namespace's deletion by that.
  start kube-controller-manager --kubeconfig=kubeconfig --leader-elect=false --secure-port=0 --root-ca-file=ca.crt \
    --use-service-account-credentials --service-account-private-key-file=accounts.key --flex-volume-plugin-dir=/run/node/flex
  start kube-scheduler --kubeconfig=kubeconfig --leader-elect=false --secure-port=0
  start kubelet --kubeconfig=kubeconfig --config=/run/node/kubelet.yaml --node-ip="$node_ip"

  retry kubectl get node node
  start kube-proxy --kubeconfig=kubeconfig --cluster-cidr="$pod_range" --feature-gates=KubeletInUserNamespace=true \
    --oom-score-adj=0 --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0
  start coredns -conf /run/node/Corefile

  retry kubectl wait --for=condition=Ready --timeout=0 node/node
  retry kubectl get serviceaccount default
  retry kubectl --server="https://$api_service_ip" --request-timeout=1s get --raw /readyz
  retry busybox nslookup -type=a kubernetes.default.svc.cluster.local "$node_ip"
}

# make_image NAME:TAG FOLDER PROGRAM [ARGUMENT...]
make_image() {
  local archive
  archive=$(mktemp -p /run/node)
  "$(dirname "$self")/../release/image.sh" "${1##*:}" "${@:2}" >"$archive"
  load_image "$1" "$archive"
  rm "$archive"
}

# load_image NAME:TAG ARCHIVE: containerd keeps the tag that the archive has, so the one asked for is added.
load_image() {
  local name=${1%:*} archive=$2 own_tag
  own_tag=$(tar --extract --to-stdout --file "$archive" index.json |
    jq --raw-output --exit-status '.manifests[0].annotations["org.opencontainers.image.ref.name"]')
  ctr --namespace k8s.io images import --snapshotter native --base-name "$name" "$archive" >/dev/null
  if [[ $name:$own_tag != "$1" ]]; then
    ctr --namespace k8s.io images tag --force "$name:$own_tag" "$1" >/dev/null
  fi
}

down() {
  local cgroup
  # When a PID namespace's first process dies, the kernel ends the rest. The mounts and the network go with them.
  if is_running; then
    kill -KILL "$init_pid"
  fi
  if [[ -e $state/cgroups ]]; then
    while read -r cgroup _; do
      [[ ! -d $cgroup ]] || retry find "$cgroup" -depth -type d -delete
    done <"$state/cgroups"
  fi
  rm -f "$state"/{init,ready,cgroups,kubeconfig,token,tokens.csv,ca.key,accounts.key,server.key}
}

# An action that starts with an underscore is this script calling itself in the namespaces.
case $action in
  up) up ;;
  exec) run_inside "$@" ;;
  image) run_inside "$self" "$state" _image "$@" ;;
  load) run_inside "$self" "$state" _load "$@" ;;
  down) down ;;
  _seal) seal ;;
  _boot) boot ;;
  _image) make_image "$@" ;;
  _load) load_image "$@" ;;
  *) fail "unknown action: $action" ;;
esac
