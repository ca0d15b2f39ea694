/** The command {@code erase}, judged by what is left in CouchDB's files. */
package io.amqprelay.e2e.erase;
