#!/bin/sh
# Makes the certificates of an installation. Run again, it renews them under the same authorities.
set -eu

if [ $# -ne 3 ] || [ -z "$1" ]; then
  cat >&2 <<USAGE
usage: $0 DIR COORDINATOR_HOSTS ETCD_HOSTS
Hosts are the names and IP addresses that callers dial, with commas between them.
USAGE
  exit 2
fi

# alternative_names turns "a,10.0.0.1" into "DNS:a,IP:10.0.0.1".
alternative_names() (
  set -f
  IFS=, names=
  for host in $1; do
    case $host in
    '' | *[!A-Za-z0-9.:*-]* | *.*:* | *[!0-9A-Fa-f:]*:*) names= && break ;;
    *:*:*) names=$names,IP:$host ;;
    *:*) names= && break ;;
    *[!0-9.]*) names=$names,DNS:$host ;;
    *) names=$names,IP:$host ;;
    esac
  done
  if [ -z "$names" ]; then
    echo "\"$1\" is not a list of hosts; give names or IP addresses without ports, such as a.example.com,10.0.0.1" >&2
    exit 2
  fi
  echo "${names#,}"
)
coordinators=$(alternative_names "$2")
etcd=$(alternative_names "$3")

# DIR keeps other users out. What is inside is readable, for containers that mount a part of it.
mkdir -p "$1"
cd "$1"
if [ ! -d authority ] && [ -n "$(ls -A)" ]; then
  echo "$1 has other files in it; give a new directory, or one that this script made" >&2
  exit 2
fi
chmod 700 .
umask 022
mkdir -p -m 700 authority
work=$(mktemp -d authority/work.XXXXXX)
trap 'rm -rf "$work"' EXIT

# sign NAME EXTENSIONS OPTION... leaves a new key and its certificate in $work.
sign() {
  openssl ecparam -name prime256v1 -genkey -noout -out "$work/tls.key"
  openssl req -new -key "$work/tls.key" -subj "/CN=$1" -out "$work/request"
  printf 'subjectKeyIdentifier=hash\n%b\n' "$2" >"$work/extensions"
  shift 2
  openssl x509 -req -sha256 -in "$work/request" -extfile "$work/extensions" -set_serial "0x$(openssl rand -hex 16)" \
    -out "$work/tls.crt" "$@" 2>"$work/log" || { cat "$work/log" >&2 && exit 1; }
}

# issue NAME AUTHORITY EXTENSIONS fills a directory as Kubernetes does a TLS Secret.
issue() {
  ca=authority/$2
  if [ ! -e "$ca.crt" ]; then
    sign "ringward $2 authority" 'basicConstraints=critical,CA:TRUE,pathlen:0\nkeyUsage=critical,keyCertSign' -days 3650 -signkey "$work/tls.key"
    mv "$work/tls.key" "$ca.key"
    mv "$work/tls.crt" "$ca.crt"
  fi
  sign "$1" "authorityKeyIdentifier=keyid\nkeyUsage=critical,digitalSignature\n$3" -days 365 -CA "$ca.crt" -CAkey "$ca.key"
  mkdir -p "$1"
  chmod 644 "$work/tls.key"
  cp "$ca.crt" "$work/ca.crt"
  mv "$work/tls.key" "$work/tls.crt" "$work/ca.crt" "$1"
}

# etcd admits whoever has a certificate from its authority, so that signs nothing else.
issue coordinator coordinator "extendedKeyUsage=serverAuth\nsubjectAltName=$coordinators"
issue etcd etcd "extendedKeyUsage=serverAuth,clientAuth\nsubjectAltName=$etcd"
issue etcd-client etcd extendedKeyUsage=clientAuth

mkdir -p access
echo "Wrote coordinator, etcd and etcd-client in $PWD, valid for 365 days. Keep authority off the servers."
