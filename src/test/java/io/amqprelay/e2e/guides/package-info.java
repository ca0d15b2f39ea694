/** The guides in {@code docs/guides}, run with the commands that their pages show. */
package io.amqprelay.e2e.guides;
