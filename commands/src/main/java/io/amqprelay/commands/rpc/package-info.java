/** The JSON-RPC methods, and both ends of the command exchange. */
@NullMarked
package io.amqprelay.commands.rpc;

import org.jspecify.annotations.NullMarked;
