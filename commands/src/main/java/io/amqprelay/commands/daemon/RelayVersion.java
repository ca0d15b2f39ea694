package io.amqprelay.commands.daemon;

import static java.util.Objects.requireNonNullElse;

/** The version of the jar that is running. */
public final class RelayVersion {
  /** Classes that run outside a jar have no manifest to take it from. */
  public static final String NUMBER =
      requireNonNullElse(RelayVersion.class.getPackage().getImplementationVersion(), "unknown");

  private RelayVersion() {}
}
