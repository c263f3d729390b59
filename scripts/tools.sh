# shellcheck shell=bash
# Sourced by the other scripts. Installs pinned programs from conda-forge into .tools and puts them on PATH.

tools=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.tools

# install_tools FOLDER PACKAGE...: does nothing if FOLDER already holds exactly these packages.
install_tools() {
  local folder=$tools/$1 installer
  shift
  if [[ $(cat "$folder/pins" 2>/dev/null) != "$*" ]]; then
    if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
      echo "error: these packages from conda-forge are needed: $*" >&2
      echo "Install micromamba (or mamba, or conda) and run this again; it puts them in .tools." >&2
      echo "KUBEBUILDER_ASSETS can name a folder with your own etcd, kube-apiserver and kubectl instead." >&2
      exit 2
    fi
    echo "Installing $*" >&2
    rm -rf "$folder"
    "$installer" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >&2
    echo "$*" >"$folder/pins"
  fi
}

# provide FOLDER PACKAGE...
provide() {
  install_tools "$@"
  export PATH=$tools/$1/bin:$PATH
}

provide_control_plane() {
  local assets=${KUBEBUILDER_ASSETS:-}
  # envtest's assets have no kube-controller-manager, so a caller that needs it names it.
  if [[ -z $assets || ! -x $assets/${1:-kube-apiserver} ]]; then
    provide control-plane kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16
  fi
  export PATH=${assets:+$assets:}$PATH
}

provide_renderers() {
  provide renderers kubernetes-helm=4.2.0 kustomize=5.8.1
  install_tools helm3 kubernetes-helm=3.19.0
  export RISKGATE_TEST_HELM3=$tools/helm3/bin/helm
}

provide_oracles() {
  provide oracles argocd-cli=3.4.3 redis-server=8.8.0 flux=2.8.8
}

provide_prometheus() {
  provide prometheus prometheus=2.34.0
}

# conda-forge's Prometheus comes without promtool. Debian's package is only unpacked, as installing it would start a server.
provide_promtool() {
  local folder=$tools/promtool
  export PATH=$folder/bin:$PATH
  if command -v promtool >/dev/null; then
    return
  fi
  if ! command -v apt-get >/dev/null; then
    echo "error: the test of the alerts needs promtool on PATH" >&2
    exit 2
  fi
  echo "Unpacking promtool" >&2
  if ((EUID == 0)); then
    apt-get update -qq
  fi
  # Newer releases have a package for it alone.
  local package=prometheus
  if apt-cache show promtool >/dev/null 2>&1; then
    package=promtool
  fi
  rm -rf "$folder"
  mkdir -p "$folder/bin"
  (cd "$folder" && apt-get download -qq -o APT::Sandbox::User=root "$package" && dpkg-deb --extract ./*.deb .)
  mv "$folder/usr/bin/promtool" "$folder/bin/"
}

provide_linters() {
  provide linters shellcheck=0.11.0 actionlint=1.7.12 jq=1.8.2
}

# conda-forge has no Chromium, so it comes from the system's packages.
provide_browser() {
  if command -v chromium >/dev/null; then
    return
  fi
  if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
    echo "error: the test of the report needs Chromium on PATH, as chromium" >&2
    exit 2
  fi
  echo "Installing chromium" >&2
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium >/dev/null
}

provide_test_tools() {
  provide_renderers
  provide_oracles
  provide_prometheus
  provide_promtool
  provide_linters
  provide_browser
  command -v python3 >/dev/null || provide python python=3.11
  command -v ssh-keygen >/dev/null || provide openssh openssh
  provide_control_plane kube-controller-manager
}
