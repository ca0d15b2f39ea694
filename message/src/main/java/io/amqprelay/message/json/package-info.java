/** The JSON set-up, and the reading of what users write in JSON, with its errors. No I/O. */
@NullMarked
package io.amqprelay.message.json;

import org.jspecify.annotations.NullMarked;
