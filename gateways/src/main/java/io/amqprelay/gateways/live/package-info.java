/** Delivers events to connected subscribers, at most once. It uses the broker and memory only. */
@NullMarked
package io.amqprelay.gateways.live;

import org.jspecify.annotations.NullMarked;
