/** Threads, waits and memory limits. This package knows nothing of either server. */
@NullMarked
package io.amqprelay.client.concurrent;

import org.jspecify.annotations.NullMarked;
