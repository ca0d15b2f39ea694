/** Protobuf bodies, read by the descriptor set that a listener's command names. No I/O. */
@NullMarked
package io.amqprelay.message.protobuf;

import org.jspecify.annotations.NullMarked;
