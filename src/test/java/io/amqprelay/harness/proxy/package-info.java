/**
 * Proxies that stand between a relay and a real server, on loopback, and misbehave on request. They
 * let many tests share one pair of servers while each has faults of its own.
 */
package io.amqprelay.harness.proxy;
