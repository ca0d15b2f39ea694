/** What the clients of both servers share: addresses, TLS, and how a failure is reported. */
@NullMarked
package io.amqprelay.client.connect;

import org.jspecify.annotations.NullMarked;
