/**
 * The one reader of bodies, for storing, conditions, redaction and previews alike. {@link
 * io.amqprelay.message.body.Body} undoes what a message declares: a packing, then a format or a
 * charset. Only a search guesses a charset.
 */
@NullMarked
package io.amqprelay.message.body;

import org.jspecify.annotations.NullMarked;
