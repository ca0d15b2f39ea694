/** Warnings of listeners that would miss messages, {@code apply}, and pausing. */
package io.amqprelay.e2e.listeners;
