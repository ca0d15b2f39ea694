/** CouchDB, through Ektorp, which no other package touches. Every failure is a CouchException. */
@NullMarked
package io.amqprelay.client.couch;

import org.jspecify.annotations.NullMarked;
