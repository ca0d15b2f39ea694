# shellcheck shell=bash disable=SC2154
# The servers as containers. Sourced by bin/servers, which sets $root, $state and $cluster.

compose() {
  local project file=compose.yaml
  ! $cluster || file=compose-cluster.yaml
  project=amqp-relay-$(cksum <<<"$state" | cut -d' ' -f1)
  docker compose --project-name "$project" --file "$root/docker/$file" "$@"
}

start() { compose up --detach "$1" >&2; }
await() { compose up --detach --no-recreate --wait "$1" >&2; }
running() { [[ -n $(compose ps --quiet --status running --status paused "$1") ]]; }
halt() { compose down "$1" >&2; }
crash() { compose kill "$1" >&2; }
wipe() { compose down --volumes "$1" >&2; }
pause() { compose pause "$1" >&2; }
resume() { compose unpause "$1" >&2; }
rabbitmq_tool() { compose exec -T "$@"; }
# Containers have a network of their own.
isolate() { exec "$@"; }

erlang_name() {
  case $1 in
    rabbitmq*) echo "rabbit@$1" ;;
    couchdb*) echo "couchdb@$1.cluster" ;;
  esac
}
