/**
 * The delivery promise under each fault and at each limit: the built jar, real servers, and proxies
 * between them. These tests mostly wait, so they run side by side. A test has servers of its own
 * only where a proxy cannot cause the fault.
 */
package io.amqprelay.faults;
