/**
 * The fault test behind {@code bin/ledger}. It publishes numbered messages while a seeded schedule
 * injects faults, then sets what CouchDB holds against what RabbitMQ confirmed and delivered. It
 * sees the relay only from outside: as a process, as bytes on the wire and as documents.
 */
package io.amqprelay.ledger;
