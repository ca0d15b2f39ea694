/** From a message to the document that stores it. Pure: no server is touched. */
@NullMarked
package io.amqprelay.message.document;

import org.jspecify.annotations.NullMarked;
