# shellcheck shell=bash disable=SC2154
# The servers as plain processes, installed from conda-forge. Sourced by bin/servers, which sets $state
# and $oldest_compose.
# RABBITMQ_EXTRA_CONF and COUCHDB_EXTRA_INI hold further lines for their configuration files.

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
  "start_$1" "$state/$1"
}

start_couchdb() {
  install "$couchdb_home"
  local dir=$1 couchdb=$couchdb_home/lib/couchdb
  # A single node needs no Erlang distribution, so it opens no port for it.
  { cat "$couchdb/etc/vm.args"; echo; echo "-start_epmd false -dist_listen false $no_busy_wait"; } >"$dir/vm.args"
  cat >"$dir/servers.ini" <<END
[couchdb]
single_node = true
; The snappy in this build returns wrong bytes for text that repeats, such as "abcabcabc...".
file_compression = none
database_dir = $dir/data
view_index_dir = $dir/data
[chttpd]
bind_address = 127.0.0.1
port = $COUCHDB_PORT
[admins]
admin = secret
[log]
level = warning
${COUCHDB_EXTRA_INI:-}
END
  touch "$dir/local.ini"
  COUCHDB_ARGS_FILE=$dir/vm.args ERL_CRASH_DUMP_SECONDS=0 launch couchdb "$couchdb/bin/couchdb" \
    -couch_ini "$couchdb/etc/default.ini" "$dir/servers.ini" "$dir/local.ini"
}

start_redis() {
  install "$redis_home"
  # It keeps its command line, by which `running` knows it.
  launch redis "$redis_home/bin/redis-server" --bind 127.0.0.1 --port "$REDIS_PORT" --dir "$1" \
    --requirepass secret --save '' --set-proc-title no
}

start_rabbitmq() {
  install "$rabbitmq_home"
  local dir=$1
  crash epmd
  mkdir -p "$state/epmd"
  free_port >"$state/epmd/port"
  ln -sf "$rabbitmq_home/bin/epmd" "$state/epmd/epmd"
  launch epmd "$state/epmd/epmd" -address 127.0.0.1 -port "$(<"$state/epmd/port")"
  echo '[].' >"$dir/enabled_plugins"
  cat >"$dir/rabbitmq.conf" <<END
listeners.tcp.default = 127.0.0.1:$AMQP_PORT
${RABBITMQ_EXTRA_CONF:-}
END
  (
    rabbitmq_environment
    RABBITMQ_DIST_PORT=$(free_port)
    export RABBITMQ_DIST_PORT RABBITMQ_CONFIG_FILE=$dir/rabbitmq.conf RABBITMQ_LOGS=- RABBITMQ_LOG_BASE=$dir
    export RABBITMQ_MNESIA_BASE=$dir/data-$RABBITMQ_VERSION RABBITMQ_ENABLED_PLUGINS_FILE=$dir/enabled_plugins
    export RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS="$no_busy_wait $on_loopback"
    # With input "allowed" the script becomes the broker instead of forking it, so the id is the broker's.
    RABBITMQ_ALLOW_INPUT=true launch rabbitmq "$rabbitmq_home/lib/rabbitmq/sbin/rabbitmq-server" -noinput
  )
}

rabbitmq_environment() {
  ERL_EPMD_PORT=$(<"$state/epmd/port")
  export ERL_EPMD_PORT ERL_EPMD_ADDRESS=127.0.0.1 ERL_CRASH_DUMP_SECONDS=0 LC_ALL=C.UTF-8
  export PATH=$rabbitmq_home/bin:$PATH HOME=$state/rabbitmq RABBITMQ_NODENAME=rabbit@localhost
}

rabbitmqctl() {
  running rabbitmq || fail "rabbitmq is not running; start it with bin/servers up"
  rabbitmq_environment
  RABBITMQ_CTL_ERL_ARGS="$no_busy_wait $on_loopback" exec "$rabbitmq_home/lib/rabbitmq/sbin/rabbitmqctl" "$@"
}

ready() {
  case $1 in
    rabbitmq) listening "$AMQP_PORT" ;;
    redis) listening "$REDIS_PORT" ;;
    # /_up answers a moment before the system databases exist.
    couchdb) curl --silent --fail --noproxy '*' --max-time 5 --output /dev/null --user admin:secret \
      "http://127.0.0.1:$COUCHDB_PORT/_users" ;;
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
  while running "$2"; do
    ((SECONDS < deadline)) || kill -KILL "$(<"$state/$2/pid")"
    sleep 0.1
  done
  rm -f "$state/$2/pid"
  [[ $2 != rabbitmq ]] || signal KILL epmd
}

halt() { signal TERM "$1"; }
crash() { signal KILL "$1"; }
wipe() { crash "$1"; rm -rf "${state:?}/$1"; }
