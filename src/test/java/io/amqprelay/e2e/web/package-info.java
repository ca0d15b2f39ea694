/**
 * The HTTP side from outside: probes, metrics, keys, commands, feeds, and the page in a browser.
 */
package io.amqprelay.e2e.web;
