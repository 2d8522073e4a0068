#!/usr/bin/env bash
# A cluster on loopback, from Debian's packages.
#
#   cluster.sh run BROWSERD [FLAG...]   PostgreSQL, HAProxy and three nodes, until Ctrl-C. It leaves nothing behind.
#   cluster.sh with-postgres COMMAND... Runs the command with BROWSERD_TEST_STORE set to a PostgreSQL of its own.
#   cluster.sh install [PACKAGE...]     Gets PostgreSQL, HAProxy and any PACKAGE, if they are missing.
#   cluster.sh postgres DIR PORT        Only PostgreSQL. DIR/url says how to reach it.
#   cluster.sh haproxy PORT NODE...     Only HAProxy.
#   cluster.sh pgbouncer DIR PORT TO    Only PgBouncer, before the PostgreSQL at the port TO. It needs PGPASSWORD.
set -euo pipefail
PATH=$PATH:/usr/sbin:$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
script=$(realpath "$0")

install() {
  local missing=()
  type -P initdb >/dev/null || missing+=(postgresql)
  # Not `command -v`, which would find the function of that name below.
  type -P haproxy >/dev/null || missing+=(haproxy)
  for package; do
    type -P "$package" >/dev/null || missing+=("$package")
  done
  [ ${#missing[@]} = 0 ] && return
  if ! command -v apt-get >/dev/null; then
    echo "Install ${missing[*]}, and put the programs on PATH." >&2
    exit 1
  fi
  echo "Installing ${missing[*]} with apt. Debian also starts each as a service, which this cluster does not use."
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
}

postgres() {
  local folder=$1 port=$2 as_user=()
  shift 2
  # PostgreSQL refuses to run as root.
  [ "$(id -u)" = 0 ] && as_user=(setpriv --reuid postgres --regid postgres --clear-groups)
  cd "$folder"
  if [ ! -d postgres ]; then
    umask 077
    mkdir postgres
    od -An -N16 -tx1 /dev/urandom | tr -d ' ' >password
    [ "$(id -u)" = 0 ] && chmod go+x . && chown postgres postgres password
    "${as_user[@]}" initdb -D postgres -U browserd --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync >/dev/null
    echo "postgres://browserd:$(cat password)@127.0.0.1:$port/postgres" >url
  fi
  exec "${as_user[@]}" postgres -D postgres -h 127.0.0.1 -p "$port" -k '' "$@"
}

haproxy() {
  BROWSERD_FRONT=127.0.0.1:$1 BROWSERD_NODE1=$2 BROWSERD_NODE2=$3 BROWSERD_NODE3=$4 \
    exec haproxy -db -f "$(dirname "$script")/../deploy/haproxy.cfg"
}

pgbouncer() {
  cd "$1"
  echo "\"browserd\" \"$PGPASSWORD\"" >users
  printf '%s\n' '[databases]' "* = host=127.0.0.1 port=$3" '[pgbouncer]' 'listen_addr = 127.0.0.1' "listen_port = $2" \
    'unix_socket_dir =' 'auth_type = scram-sha-256' 'auth_file = users' >pgbouncer.ini
  # PgBouncer refuses to run as root.
  [ "$(id -u)" = 0 ] && chown -R postgres . && exec pgbouncer -u postgres pgbouncer.ini
  exec pgbouncer pgbouncer.ini
}

answers() { (exec 3<>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

is_healthy() {
  (exec 3<>"/dev/tcp/127.0.0.1/$1" && printf 'GET /healthz HTTP/1.0\r\nHost: localhost\r\n\r\n' >&3 && head -1 <&3) 2>/dev/null |
    grep -q ' 200'
}

# wait_for PID LOG COMMAND...: waits until the command succeeds, unless the process ends first.
wait_for() {
  local pid=$1 log=$2
  shift 2
  until "$@"; do
    kill -0 "$pid" 2>/dev/null && [ $SECONDS -lt 90 ] || { tail "$log" >&2; exit 1; }
    sleep 0.1
  done
}

# start_postgres PORT [SETTING...]
start_postgres() {
  folder=$(mktemp -d -t cluster-of-browserd.XXXXXX) nodes=() servers=()
  trap stop EXIT
  trap 'exit 0' INT TERM HUP
  # Each part gets a process group of its own, so that Ctrl-C reaches only this script, which stops them in order.
  set -m
  (postgres "$folder" "$@") </dev/null >"$folder/postgres.log" 2>&1 &
  servers+=($!)
  wait_for $! "$folder/postgres.log" grep -qs 'ready to accept' "$folder/postgres.log"
}

stop() {
  trap '' INT TERM HUP
  set +em
  kill -TERM "${nodes[@]}" 2>/dev/null
  kill -CONT "${nodes[@]}" 2>/dev/null
  [ ${#nodes[@]} = 0 ] || wait "${nodes[@]}" 2>/dev/null
  kill -INT "${servers[@]}" 2>/dev/null
  # Started in the background of a script, HAProxy inherits a SIGINT that is ignored.
  kill -TERM "${servers[@]}" 2>/dev/null
  wait 2>/dev/null
  rm -rf "$folder"
}

run() {
  local browserd=$1 port=${PORT:-4444}
  shift
  install
  for taken in $(seq "$port" $((port + 4))); do
    answers "$taken" && { echo "Port $taken is in use. PORT=N takes N to N+4 instead." >&2; exit 1; }
  done
  start_postgres $((port + 4))
  for node in 1 2 3; do
    BROWSERD_STORE=$(cat "$folder/url") "$browserd" serve --listen 127.0.0.1:$((port + node)) \
      --data-dir "$folder/node$node" "$@" </dev/null >"$folder/node$node.log" 2>&1 &
    nodes+=($!)
  done
  for node in 1 2 3; do
    wait_for "${nodes[node - 1]}" "$folder/node$node.log" is_healthy $((port + node))
  done
  (haproxy "$port" 127.0.0.1:$((port + 1)) 127.0.0.1:$((port + 2)) 127.0.0.1:$((port + 3))) </dev/null >"$folder/haproxy.log" 2>&1 &
  servers+=($!)
  wait_for $! "$folder/haproxy.log" is_healthy "$port"
  echo "The cluster is at http://127.0.0.1:$port/"
  for node in 1 2 3; do
    echo "  node $node: 127.0.0.1:$((port + node)), process ${nodes[node - 1]}"
  done
  echo "The logs are in $folder. For \`browserd token\` and more nodes: export BROWSERD_STORE=\$(cat $folder/url)"
  echo "Ctrl-C ends it all, and deletes its data."
  set +m
  wait 2>/dev/null
}

with_postgres() {
  local port=$((20000 + RANDOM % 10000))
  install
  while answers $port; do port=$((port + 1)); done
  start_postgres $port -c fsync=off -c max_connections=300
  set +m
  BROWSERD_TEST_STORE=$(cat "$folder/url") "$@"
}

case ${1:-} in
  run | with-postgres | install | postgres | haproxy | pgbouncer) "${1/-/_}" "${@:2}" ;;
  *) sed -n '2,9s/^# \?//p' "$script" >&2; exit 2 ;;
esac
