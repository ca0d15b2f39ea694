package io.amqprelay.gateways.tcp;

import java.util.Locale;

/** Why the server ends a connection. Each is a counter in the gateway's status. */
public enum DisconnectReason {
  /** A malformed, oversized or unfinished frame. */
  MALFORMED,
  /** Too far behind. */
  CUT_OFF,
  /** Past a limit, or what it asked for failed. */
  REFUSED;

  String counter() {
    return name().toLowerCase(Locale.ROOT);
  }
}
