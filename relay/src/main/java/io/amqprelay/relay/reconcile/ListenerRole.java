package io.amqprelay.relay.reconcile;

/** Why a listener runs. */
enum ListenerRole {
  /** It is in the config document. The leader declares it. */
  SAVED,
  /** This relay's options call for it. The leader may have others, so any relay declares it. */
  BUILT_IN,
  /** Its queue is the relay's own and was left behind, to be emptied and deleted. */
  DRAINING,
  /**
   * The config no longer calls for it. If the broker would delete the queue with its consumer or
   * its connection, it stores the backlog first.
   */
  LEAVING,
  /** It only finishes what it holds. */
  RETIRED
}
