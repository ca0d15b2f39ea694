/**
 * The {@code where} condition of listeners, queries and subscriptions: a CEL expression over a
 * message. Only this package uses the CEL library, which loads with the first expression. No I/O.
 */
@NullMarked
package io.amqprelay.message.where;

import org.jspecify.annotations.NullMarked;
