#!/bin/sh
# Builds chatgpt-web2api and starts it. With --demo it runs against a simulated site and needs no account.
# Other arguments go to the program.
set -eu

root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
needed=$(awk '$1 == "go" { sub(/\r/, ""); print $2 }' "$root/go.mod")
download_advice='Check your network, set HTTPS_PROXY, or choose a module mirror that you can reach with: go env -w GOPROXY=URL'

if ! command -v go >/dev/null; then
  echo "Go is not installed, or not on PATH. Install Go $needed or later: https://go.dev/doc/install" >&2
  exit 1
fi
# This fails when Go is too old for go.mod and cannot fetch a newer toolchain.
if ! (cd "$root" && go list -m >/dev/null); then
  echo "You need Go $needed or later, but you have: $(cd / && go version). See https://go.dev/doc/install" >&2
  echo "Go can also download that version itself. $download_advice" >&2
  exit 1
fi

command=start
for argument; do
  shift
  case $argument in
    --demo | -Demo) command=demo ;;
    *) set -- "$@" "$argument" ;;
  esac
done

[ -e "$root/bin/chatgpt-web2api" ] || echo "Building. The first time takes a few minutes." >&2
# nomsgpack leaves out a large codec of gin's that nothing uses.
# go build leaves an up-to-date program alone, and replaces a running one without disturbing it.
if ! (cd "$root" && CGO_ENABLED=${CGO_ENABLED:-0} go build -tags nomsgpack -buildvcs=false -o bin/ ./cmd/...); then
  # Listing the packages needs their modules, but compiles nothing.
  if (cd "$root" && go list -deps -tags nomsgpack -buildvcs=false ./cmd/... >/dev/null 2>&1); then
    echo "The build failed." >&2
  else
    echo "Go could not download the modules that it needs. $download_advice" >&2
  fi
  exit 1
fi
exec "$root/bin/chatgpt-web2api" "$command" --install-browser "$@"
