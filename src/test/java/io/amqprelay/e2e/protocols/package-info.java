/**
 * The Redis, simple_pubsub and miniOJN gateways of the built jar. The clients here write the
 * protocols' bytes themselves, and share no code with the product.
 */
package io.amqprelay.e2e.protocols;
