/** Messages that were set aside: their documents, a listing, and storing them again. */
@NullMarked
package io.amqprelay.relay.rejected;

import org.jspecify.annotations.NullMarked;
