/**
 * What release 0.1.0 stored must still open, and a message must still get the id and the document
 * that it got then. The fixtures are in {@code resources/released}, whose README lists them.
 */
package io.amqprelay.e2e.released;
