#!/bin/sh
# Builds the archives of "make release": release.sh DIR VERSION OS/ARCH...
set -eu
out=$1 version=$2
shift 2

mkdir -p "$out"
out=$(cd "$out" && pwd)
cd "$(dirname "$0")/.."
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

archives=
for platform; do
  os=${platform%/*} arch=${platform#*/}
  name=ringward_${version}_${os}_$arch
  GOOS=$os GOARCH=$arch go build -buildvcs=false -o "$stage/coordinator" \
    -ldflags "-s -w -X github.com/ringward/ringward/internal/cli.release=$version" ./cmd/coordinator
  # Unlike tar, git fixes the order, the owners and the times on every system.
  git -c tar.umask=022 archive --output "$out/$name.tar.gz" --prefix "$name/" --add-file "$stage/coordinator" \
    HEAD LICENSE README.md docs deploy ':!*.go'
  archives="$archives $name.tar.gz"
done

cd "$out"
if command -v sha256sum >/dev/null; then sum=sha256sum; else sum='shasum -a 256'; fi
$sum $archives >SHA256SUMS
cat SHA256SUMS
