/** The routes that show what a relay has stored and how it is doing. */
@NullMarked
package io.amqprelay.http.api;

import org.jspecify.annotations.NullMarked;
