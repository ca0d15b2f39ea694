/** What was sent is what is kept, judged and given back. */
package io.amqprelay.e2e.bodies;
