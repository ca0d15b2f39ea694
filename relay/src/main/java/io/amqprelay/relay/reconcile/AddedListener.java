package io.amqprelay.relay.reconcile;

import java.util.List;

/**
 * The result of {@code add}.
 *
 * @param warnings the ways in which its queue lets the broker drop messages
 */
public record AddedListener(String id, String queue, List<String> warnings) {}
