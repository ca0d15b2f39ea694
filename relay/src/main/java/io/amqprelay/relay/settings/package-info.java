/** The config document in CouchDB: creating it, following it, and changing it. */
@NullMarked
package io.amqprelay.relay.settings;

import org.jspecify.annotations.NullMarked;
