# shellcheck shell=bash disable=SC2154
# The servers as containers. Sourced by bin/servers, which sets $root and $state.

compose() {
  local project
  project=amqp-relay-$(cksum <<<"$state" | cut -d' ' -f1)
  docker compose --project-name "$project" --file "$root/docker/compose.yaml" "$@"
}

start() { compose up --detach "$1" >&2; }
await() { compose up --detach --no-recreate --wait "$1" >&2; }
running() { [[ -n $(compose ps --quiet --status running "$1") ]]; }
halt() { compose down "$1" >&2; }
crash() { compose kill "$1" >&2; }
wipe() { compose down --volumes "$1" >&2; }
rabbitmqctl() { compose exec -T rabbitmq rabbitmqctl "$@"; }
