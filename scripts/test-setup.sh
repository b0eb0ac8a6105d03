# shellcheck shell=bash
# The installing half of scripts/test, which sources it from the repository's root.
# A suitable tool on PATH is used as it is. Others are unpacked once in the user's cache, which every clone
# shares, and reached through .tools/bin.

golangci_version=2.12.2
node_version=24.16.0
pwsh_version=7.6.6
openai_python_version=2.29.0

tools=$PWD/.tools/bin
cache=${XDG_CACHE_HOME:-$HOME/.cache}/chatgpt-web2api/tools
export PATH=$tools:$PATH

die() {
  echo "scripts/test: $*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

have go || die "Go is not on PATH: see https://go.dev/doc/install"

apt_install() {
  have apt-get || die "install these with your package manager, then run this again: $*"
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  echo "== installing $*"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# expose FOLDER PROGRAM... uses wrappers and not links, since pwsh finds its files from the name it was run by.
expose() {
  local folder=$1 program
  shift
  for program; do
    printf '#!/usr/bin/env bash\nexec %q "$@"\n' "$folder/$program" >"$tools/$program"
    chmod +x "$tools/$program"
  done
  hash -r
}

# cached NAME INSTALLER ARGS... runs INSTALLER FOLDER ARGS..., unless it has run to its end before.
cached() {
  local folder=$cache/$1 installer=$2
  shift 2
  [[ -e $folder/.complete ]] && return
  echo "== installing ${folder##*/}"
  rm -rf "$folder"
  "$installer" "$folder" "$@" && touch "$folder/.complete"
}

from_conda() { micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "$2"; }
from_go() { GOBIN=$1/bin go install "$2"; }
from_npm() { npm install --silent --prefix "$1" "$2"; }

# conda_tool PACKAGE VERSION PROGRAM... fails where conda-forge cannot be had.
conda_tool() {
  have micromamba && cached "$1-$2" from_conda "$1=$2" && expose "$cache/$1-$2/bin" "${@:3}"
}

system_packages() {
  local missing=() pair
  # The race detector needs a C compiler.
  for pair in chromium:chromium chromium-headless-shell:chromium-headless-shell Xvfb:xvfb xauth:xauth openbox:openbox xdotool:xdotool shellcheck:shellcheck curl:curl zip:zip gcc:build-essential; do
    have "${pair%:*}" || missing+=("${pair#*:}")
  done
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
  chromium --version >/dev/null 2>&1 || die "chromium does not start, and the tests need a real browser"
}

node_is_recent() { [[ $(node --version 2>/dev/null) =~ ^v([0-9]+) ]] && ((BASH_REMATCH[1] >= 22)); }

install_node() {
  if node_is_recent && have npm; then return; fi
  conda_tool nodejs "$node_version" node npm npx && return
  have npm || apt_install nodejs npm
  node_is_recent && return
  # Debian's Node is too old for the clients under test, but its npm can fetch a newer one.
  cached "npm-node-$node_version" from_npm "node@$node_version"
  expose "$cache/npm-node-$node_version/node_modules/node/bin" node
  node_is_recent || die "the tests need Node 22 or later"
}

install_golangci_lint() {
  [[ $(golangci-lint version 2>/dev/null) == *"version $golangci_version "* ]] && return
  conda_tool golangci-lint "$golangci_version" golangci-lint && return
  cached "go-golangci-lint-$golangci_version" from_go "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_version"
  expose "$cache/go-golangci-lint-$golangci_version/bin" golangci-lint
}

install_pwsh() {
  pwsh --version >/dev/null 2>&1 && return
  conda_tool powershell "$pwsh_version" pwsh && return
  # Debian has no PowerShell, so a contributor may go without. CI may not.
  [[ -z ${CI:-} ]] || die "start.ps1 cannot be tested: install pwsh or micromamba"
  echo "scripts/test: start.ps1 will not be tested: install pwsh or micromamba" >&2
}

install_openai_python() {
  python3 -c 'import openai' 2>/dev/null && return
  conda_tool openai "$openai_python_version" python3 && return
  [[ -z ${CI:-} ]] || die "the Python example cannot be tested: install the openai package or micromamba"
  echo "scripts/test: the Python example will not be tested: install the openai package or micromamba" >&2
}

# npm_packages FOLDER installs exactly what its lock file names, unless that is there already.
npm_packages() {
  local stamp=$1/node_modules/.installed-from
  cat "$1/package.json" "$1/package-lock.json" | cmp -s - "$stamp" && return
  echo "== installing the npm packages of $1"
  (cd "$1" && npm ci --no-audit --no-fund --loglevel=error)
  cat "$1/package.json" "$1/package-lock.json" >"$stamp"
}

setup() {
  mkdir -p "$tools" "$cache"
  # Two runs must not install into one folder at once.
  exec 9>"$cache/.lock"
  if have flock; then flock 9; fi
  system_packages
  install_node
  install_golangci_lint
  install_pwsh
  install_openai_python
  npm_packages .
  npm_packages internal/sim/editor
  (cd internal/sim/editor && npm run --silent build)
  exec 9>&-
}
