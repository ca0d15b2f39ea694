# shellcheck shell=bash
# Sourced by bin/demo, whose step, show and await it uses: the invented shop of --keep.
# shellcheck source=bin/lib/program.sh
source bin/lib/program.sh

# open_shop LOG stores the shop's last day, and starts its consumers. Their process id is then in $shop.
open_shop() {
  step "Storing a day of an invented shop, whose bank was down for a while"
  show bin/amqp-relay add shop --exchange shop
  show bin/amqp-relay add shop-failures --exchange shop.failed --dead-letters
  (run_program src/test io.amqprelay.harness.demo.ShopDay) | bin/amqp-relay import -
  show bin/amqp-relay dead --reason 'has no items' --dismiss --note 'Orders of the smoke test'
  show bin/amqp-relay dead

  step "Starting the shop's consumers, so that a retry has somewhere to go"
  run_program src/test io.amqprelay.harness.demo.LiveShop </dev/null &>"$1" &
  # shellcheck disable=SC2034 # bin/demo reads it.
  shop=$!
  await grep -q 'is open' "$1"
}
