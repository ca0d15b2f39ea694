package io.amqprelay.relay.reconcile;

import io.amqprelay.config.TopologyItem;
import java.util.List;

/**
 * The result of {@code add}.
 *
 * @param warnings the ways in which it may miss messages, or its queue may drop them
 * @param created the exchanges and the queue that the broker did not have
 */
public record AddedListener(
    String id, String queue, List<String> warnings, List<TopologyItem> created) {}
