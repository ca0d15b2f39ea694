/**
 * miniOJN, also called mobnet: frames that begin with their length in decimal digits, over TCP. It
 * is two codecs on the shared TCP server, and a name server.
 */
@NullMarked
package io.amqprelay.gateways.miniojn;

import org.jspecify.annotations.NullMarked;
