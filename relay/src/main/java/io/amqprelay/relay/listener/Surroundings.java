package io.amqprelay.relay.listener;

import io.amqprelay.relay.settings.ConfigDocument;
import io.amqprelay.relay.store.Store;

/**
 * What all of a relay's listeners share.
 *
 * @param changed asks for the listeners to be tended soon; it never blocks
 */
record Surroundings(Store store, ConfigDocument config, Stamps stamps, Runnable changed) {}
