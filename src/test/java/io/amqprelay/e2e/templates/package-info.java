/** Templates, filters and feed queries, through the built jar. */
package io.amqprelay.e2e.templates;
