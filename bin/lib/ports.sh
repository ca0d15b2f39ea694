# shellcheck shell=bash

listening() { (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# A killed server can hold its port for a moment after it has left the process list.
becomes_free() {
  local deadline=$((SECONDS + 10))
  while listening "$1"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.1
  done
}

# Stays below the ports that outgoing connections take, so that it is still free at a restart.
free_port() {
  local port
  while port=$((10000 + RANDOM % 22000)) && listening $port; do :; done
  echo $port
}
