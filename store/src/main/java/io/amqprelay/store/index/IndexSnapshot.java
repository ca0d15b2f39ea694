package io.amqprelay.store.index;

import io.amqprelay.client.connect.ServerException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A database's index as one query finds it. Its blocks have every message that was stored before it
 * was taken, whether or not a relay runs.
 */
public final class IndexSnapshot {
  /** Without an index, so many documents are read in a few seconds. */
  private static final int FEW_CHANGES = 10_000;

  private static final int MOST_CHANGES = 200_000;

  private final DatabaseIndex index;
  final @Nullable IndexState state;
  private final @Nullable String absence;
  final IndexSource source;
  private final long behind;

  IndexSnapshot(
      DatabaseIndex index,
      @Nullable IndexState state,
      @Nullable String absence,
      IndexSource source,
      long behind) {
    this.index = index;
    this.state = state;
    this.absence = absence;
    this.source = source;
    this.behind = behind;
  }

  /** Why there is no index; null if there is one. */
  public @Nullable String absence() {
    return absence;
  }

  /** How many changes {@link #blocks} must read. */
  public long behind() {
    return behind;
  }

  /** About how many changes the message database has had. */
  public long updates() {
    return source.updates();
  }

  public int savedBlocks() {
    return state == null ? 0 : state.content().packed().size();
  }

  /** Whether its blocks may have messages that were purged since. */
  public boolean hasPurged() {
    return state != null && source.purges() > state.head().purges();
  }

  /** Whether {@link #blocks} would refuse. */
  public boolean isTooFarBehind() {
    return behind > (state == null ? FEW_CHANGES : MOST_CHANGES);
  }

  public List<Block> blocks() {
    String name = index.database().name();
    if (isTooFarBehind()) {
      throw new ServerException(
          absence != null
              ? "this selection needs the index %s, which cannot be used: %s"
                  .formatted(name, absence)
              : "this selection needs the index %s, which is %s changes behind; try again when a relay's status shows under %s"
                  .formatted(name, behind, MOST_CHANGES));
    }
    return behind > 0
        ? index.catchUp(state, behind)
        : state == null ? List.of() : state.content().blocks();
  }
}
