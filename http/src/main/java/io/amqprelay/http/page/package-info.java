/** Serves the web page, whose files are resources of this package. */
@NullMarked
package io.amqprelay.http.page;

import org.jspecify.annotations.NullMarked;
