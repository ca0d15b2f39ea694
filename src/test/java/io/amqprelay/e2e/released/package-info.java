/**
 * What earlier releases stored must still open, and a message must get the id and the document that
 * it got then, but for what the changelog lists. The fixtures are in {@code resources/released},
 * whose README lists them.
 */
package io.amqprelay.e2e.released;
