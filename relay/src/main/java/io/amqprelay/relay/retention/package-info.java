/**
 * The life of the databases under a message database's name: lists them, stores given documents in
 * them, and drops the periods that have expired.
 */
@NullMarked
package io.amqprelay.relay.retention;

import org.jspecify.annotations.NullMarked;
