/** What a user does with a relay while the servers behave: the built jar, seen from outside. */
package io.amqprelay.e2e;
