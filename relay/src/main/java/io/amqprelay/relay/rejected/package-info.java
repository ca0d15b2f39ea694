/** Messages that were set aside: their documents, a listing, retries and discards. */
@NullMarked
package io.amqprelay.relay.rejected;

import org.jspecify.annotations.NullMarked;
