# shellcheck shell=bash

listening() { (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# Stays below the ports that outgoing connections take, so that it is still free at a restart.
free_port() {
  local port
  while port=$((10000 + RANDOM % 22000)) && listening $port; do :; done
  echo $port
}
