/** The config document in CouchDB: creating it, following it, and changing it. */
@NullMarked
package io.amqprelay.relay.configdb;

import org.jspecify.annotations.NullMarked;
