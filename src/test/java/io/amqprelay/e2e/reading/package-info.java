/** Selections of stored messages, and the index that answers them. */
package io.amqprelay.e2e.reading;
