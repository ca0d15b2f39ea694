/**
 * The design document that turns messages into feeds, for programs that read CouchDB themselves.
 */
@NullMarked
package io.amqprelay.store.view;

import org.jspecify.annotations.NullMarked;
