/** How far each RabbitMQ stream is stored, and where its consumer resumes. */
@NullMarked
package io.amqprelay.relay.stream;

import org.jspecify.annotations.NullMarked;
