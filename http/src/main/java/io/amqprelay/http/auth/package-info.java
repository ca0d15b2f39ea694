/** What lets a browser call the API: tokens for some feeds, and the sites that may use them. */
@NullMarked
package io.amqprelay.http.auth;

import org.jspecify.annotations.NullMarked;
