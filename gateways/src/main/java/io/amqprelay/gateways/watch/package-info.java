/** What probes and Prometheus ask for. It only reads the relay's status and hears its reports. */
@NullMarked
package io.amqprelay.gateways.watch;

import org.jspecify.annotations.NullMarked;
