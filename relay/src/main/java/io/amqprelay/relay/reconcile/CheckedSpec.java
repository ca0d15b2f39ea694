package io.amqprelay.relay.reconcile;

import io.amqprelay.config.TopologyItem;
import java.util.List;

/**
 * The result of {@code check}.
 *
 * @param missing the exchanges and the queue that the spec names and the broker does not have
 */
public record CheckedSpec(List<String> warnings, List<TopologyItem> missing) {}
