/** Threads, waits and memory limits. It knows nothing of either server. */
@NullMarked
package io.amqprelay.client.concurrent;

import org.jspecify.annotations.NullMarked;
