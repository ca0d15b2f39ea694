/**
 * The filter language of listeners, queries, subscriptions and replay. A filter reads JSON as a
 * stream of tokens, so it never needs a body's tree. No I/O.
 */
@NullMarked
package io.amqprelay.message.filter;

import org.jspecify.annotations.NullMarked;
