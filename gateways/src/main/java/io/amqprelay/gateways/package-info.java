/**
 * Other protocols, in and out. They use the relay, which knows nothing of them. This package has
 * what its subpackages share, and uses none of them but {@code plugin}.
 */
@NullMarked
package io.amqprelay.gateways;

import org.jspecify.annotations.NullMarked;
