package io.amqprelay.relay.listener;

import io.amqprelay.config.ListenSpec;
import io.amqprelay.relay.store.Lane;

/** Where a listener's messages go now, and in what form. */
record Route(ListenSpec spec, Lane lane) {}
