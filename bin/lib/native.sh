# shellcheck shell=bash disable=SC2154
# The servers as plain processes, installed from conda-forge. Sourced by bin/servers, which sets $state,
# $cluster and $oldest_compose.
# RABBITMQ_EXTRA_CONF, COUCHDB_EXTRA_INI and COUCHDB_EXTRA_VM_ARGS add to their configuration files,
# and RABBITMQ_EXTRA_ERL_ARGS to RabbitMQ's command line.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/amqp-relay
rabbitmq_home=$cache/rabbitmq-server-$RABBITMQ_VERSION
couchdb_home=$cache/couchdb-3.3.1
redis_home=$cache/redis-server-8.8.0
# Erlang's idle schedulers spin by default, which starves the relay on a small machine.
no_busy_wait='+sbwt none +sbwtdcpu none +sbwtdio none'
on_loopback='-kernel inet_dist_use_interface {127,0,0,1}'

# Installs the package that the folder is named after. A conda environment cannot be moved into
# place, so a marker says that it is complete.
install() {
  local home=$1 name=${1##*/}
  [[ ! -f $home/.installed ]] || return 0
  command -v micromamba >/dev/null ||
    fail "put micromamba on PATH, or start Docker with its Compose plugin, $oldest_compose or later"
  mkdir -p "$cache"
  (
    flock 9
    [[ ! -f $home/.installed ]] || exit 0
    say "Installing $name into $cache, once..."
    rm -rf "$home"
    micromamba create --yes --quiet --prefix "$home" --channel conda-forge "${name%-*}=${name##*-}" >&2
    touch "$home/.installed"
  ) 9>"$cache/install.lock"
}

# Runs a command in a session of its own, so that Ctrl-C in this terminal does not reach it.
launch() {
  local dir=$state/$1
  shift
  HOME=$dir setsid "$@" </dev/null >>"$dir/log" 2>&1 &
  echo $! >"$dir/pid"
}

start() {
  mkdir -p "$state/$1"
  "start_${1%[123]}" "$state/$1" "$1"
}

erlang_name() {
  case $1 in
    rabbitmq*) echo "rabbit${1#rabbitmq}@localhost" ;;
    couchdb*) echo "$1@127.0.0.1" ;;
  esac
}

# Erlang nodes find each other through one epmd, and trust each other by one cookie.
prepare_distribution() {
  local dir=$1
  install "$rabbitmq_home"
  mkdir -p "$state/epmd"
  if ! running epmd; then
    free_port >"$state/epmd/port"
    ln -sf "$rabbitmq_home/bin/epmd" "$state/epmd/epmd"
    launch epmd "$state/epmd/epmd" -address 127.0.0.1 -port "$(<"$state/epmd/port")"
    await epmd
  fi
  [[ -f $state/epmd/cookie ]] || (umask 077; od -An -N16 -tx1 /dev/urandom | tr -d ' \n' >"$state/epmd/cookie")
  cp -pf "$state/epmd/cookie" "$dir/.erlang.cookie"
  ERL_EPMD_PORT=$(<"$state/epmd/port")
  export ERL_EPMD_PORT ERL_EPMD_ADDRESS=127.0.0.1
}

start_couchdb() {
  install "$couchdb_home"
  local dir=$1 node=$2 couchdb=$couchdb_home/lib/couchdb topology
  {
    sed "s/^-name .*/-name $(erlang_name "$node")/" "$couchdb/etc/vm.args"
    echo
    echo "-start_epmd false $no_busy_wait ${COUCHDB_EXTRA_VM_ARGS:-}"
    # A single node needs no Erlang distribution, so it opens no port for it.
    $cluster || echo "-dist_listen false"
  } >"$dir/vm.args"
  if $cluster; then
    prepare_distribution "$dir"
    topology=$(<"$root/docker/couchdb-cluster.ini")
  else
    topology=$'[couchdb]\nsingle_node = true\n[admins]\nadmin = secret'
  fi
  cat >"$dir/servers.ini" <<END
$topology
[couchdb]
; The snappy in this build returns wrong bytes for text that repeats, such as "abcabcabc...".
file_compression = none
database_dir = $dir/data
view_index_dir = $dir/data
[chttpd]
bind_address = 127.0.0.1
port = $(port_of "$node")
[log]
level = warning
${COUCHDB_EXTRA_INI:-}
END
  touch "$dir/local.ini"
  COUCHDB_ARGS_FILE=$dir/vm.args ERL_CRASH_DUMP_SECONDS=0 launch "$node" "$couchdb/bin/couchdb" \
    -couch_ini "$couchdb/etc/default.ini" "$dir/servers.ini" "$dir/local.ini"
}

start_redis() {
  install "$redis_home"
  # It keeps its command line, by which `running` knows it.
  launch redis "$redis_home/bin/redis-server" --bind 127.0.0.1 --port "$REDIS_PORT" --dir "$1" \
    --requirepass secret --save '' --set-proc-title no
}

start_rabbitmq() {
  local dir=$1 node=$2 peer
  prepare_distribution "$dir"
  echo '[rabbitmq_consistent_hash_exchange].' >"$dir/enabled_plugins"
  {
    echo "listeners.tcp.default = 127.0.0.1:$(port_of "$node")"
    if $cluster; then
      echo "cluster_formation.peer_discovery_backend = classic_config"
      echo "cluster_formation.discovery_retry_interval = 250"
      echo "cluster_formation.discovery_retry_limit = 240"
      for peer in 1 2 3; do echo "cluster_formation.classic_config.nodes.$peer = $(erlang_name rabbitmq$peer)"; done
    fi
    echo "${RABBITMQ_EXTRA_CONF:-}"
  } >"$dir/rabbitmq.conf"
  (
    rabbitmq_environment "$node"
    RABBITMQ_DIST_PORT=$(free_port)
    export RABBITMQ_DIST_PORT RABBITMQ_CONFIG_FILE=$dir/rabbitmq.conf RABBITMQ_LOGS=- RABBITMQ_LOG_BASE=$dir
    export RABBITMQ_MNESIA_BASE=$dir/data-$RABBITMQ_VERSION RABBITMQ_ENABLED_PLUGINS_FILE=$dir/enabled_plugins
    export RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS="$no_busy_wait $on_loopback ${RABBITMQ_EXTRA_ERL_ARGS:-}"
    # With input "allowed" the script becomes the broker instead of forking it, so the id is the broker's.
    RABBITMQ_ALLOW_INPUT=true launch "$node" "$rabbitmq_home/lib/rabbitmq/sbin/rabbitmq-server" -noinput
  )
}

rabbitmq_environment() {
  ERL_EPMD_PORT=$(<"$state/epmd/port")
  RABBITMQ_NODENAME=$(erlang_name "$1")
  export ERL_EPMD_PORT ERL_EPMD_ADDRESS=127.0.0.1 ERL_CRASH_DUMP_SECONDS=0 LC_ALL=C.UTF-8
  export PATH=$rabbitmq_home/bin:$PATH HOME=$state/$1 RABBITMQ_NODENAME
}

# rabbitmq_tool NODE TOOL ARG...
rabbitmq_tool() (
  rabbitmq_environment "$1"
  RABBITMQ_CTL_ERL_ARGS="$no_busy_wait $on_loopback" exec "$rabbitmq_home/lib/rabbitmq/sbin/$2" "${@:3}"
)

# A stream's replica listens on every interface for a moment, and no setting binds it to loopback.
# Its leader finds it by the host's name, which is therefore localhost in the namespace.
isolate() {
  local unshare=(unshare --net --uts) setup='ip link set lo up && hostname localhost'
  ((EUID == 0)) || unshare+=(--map-current-user --keep-caps)
  if ! "${unshare[@]}" sh -c "$setup" 2>/dev/null; then
    say "bin/servers: unshare or ip cannot make a network namespace here, so streams' replicas will listen on every interface"
    exec "$@"
  fi
  install "$rabbitmq_home"
  install "$couchdb_home"
  # Containers would publish their ports outside the namespace.
  SERVERS_BY=native exec "${unshare[@]}" sh -c "$setup"' && exec "$@"' sh "$@"
}

ready() {
  case $1 in
    epmd) listening "$(<"$state/epmd/port")" ;;
    # /_up answers a moment before a single server's system databases exist.
    couchdb) couchdb_request "$1" GET _users --fail --output /dev/null ;;
    couchdb?) couchdb_request "$1" GET _up --fail --output /dev/null ;;
    *) listening "$(port_of "$1")" ;;
  esac
}

await() {
  local deadline=$((SECONDS + 120))
  until ready "$1"; do
    if ! kill -0 "$(<"$state/$1/pid")" 2>/dev/null || ((SECONDS > deadline)); then
      tail -n 20 "$state/$1/log" >&2
      crash "$1"
      fail "$1 did not start; its log is $state/$1/log"
    fi
    sleep 0.2
  done
}

# A process id outlives its process and is reused, so the command line must name our folder too.
running() {
  [[ -f $state/$1/pid && $(ps -ww -o args= -p "$(<"$state/$1/pid")") == *"$state/$1"* ]]
}

signal() {
  local deadline=$((SECONDS + 30))
  ! running "$2" || kill "-$1" "$(<"$state/$2/pid")"
  # A paused process would not act on the signal. One that was killed may be gone already.
  [[ $1 == KILL ]] || ! running "$2" || resume "$2" 2>/dev/null || true
  while running "$2"; do
    ((SECONDS < deadline)) || kill -KILL "$(<"$state/$2/pid")"
    sleep 0.1
  done
  rm -f "$state/$2/pid"
  [[ $2 == epmd || -n $(first_running rabbitmq; ! $cluster || first_running couchdb) ]] || signal KILL epmd
}

halt() { signal TERM "$1"; }
crash() { signal KILL "$1"; }
pause() { kill -STOP "$(<"$state/$1/pid")"; }
resume() { kill -CONT "$(<"$state/$1/pid")"; }
wipe() { crash "$1"; rm -rf "${state:?}/$1"; }
