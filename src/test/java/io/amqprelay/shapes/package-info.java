/** Templates, filters and feed queries, through the built jar. */
package io.amqprelay.shapes;
