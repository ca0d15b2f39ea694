/** End-to-end tests of HTTP events, webhooks, and the host that runs gateways. */
package io.amqprelay.e2e.events;
