/** Retention: messages in periods, reads that span them, and the dropping of expired ones. */
package io.amqprelay.e2e.retention;
