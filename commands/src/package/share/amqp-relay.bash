# shellcheck shell=bash disable=SC1090
source <(amqp-relay completion)
