/** The HTTP server: routes, limits on requests and answers, and errors as JSON. */
@NullMarked
package io.amqprelay.http.server;

import org.jspecify.annotations.NullMarked;
