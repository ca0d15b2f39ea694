/** Other protocols, in and out. They use the relay, and the relay knows nothing of them. */
@NullMarked
package io.amqprelay.gateways;

import org.jspecify.annotations.NullMarked;
