/**
 * Why a dead letter failed and where it came from, read from the headers that RabbitMQ or a
 * framework added. Each source of such headers is one small class. No I/O.
 */
@NullMarked
package io.amqprelay.message.failure;

import org.jspecify.annotations.NullMarked;
