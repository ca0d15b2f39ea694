package io.amqprelay.relay.reconcile;

import io.amqprelay.config.Placement;
import io.amqprelay.config.TopologyItem;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of {@code check}.
 *
 * @param missing the exchanges and the queue that the spec names and the broker does not have
 * @param replaces the listener that has the spec's id now, if any has
 * @param replacesBuiltIn whether that listener is the built-in one
 * @param leaves what becomes of that listener's queue, if the spec has another
 */
public record CheckedSpec(
    List<String> warnings,
    List<TopologyItem> missing,
    @Nullable Placement replaces,
    boolean replacesBuiltIn,
    @Nullable QueueFate leaves) {}
