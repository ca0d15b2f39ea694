/** The config document and listen specs as immutable records: parsing, defaults, checks. No I/O. */
@NullMarked
package io.amqprelay.config;

import org.jspecify.annotations.NullMarked;
