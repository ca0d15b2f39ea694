/** The probes and the Prometheus metrics. */
@NullMarked
package io.amqprelay.http.metrics;

import org.jspecify.annotations.NullMarked;
