/**
 * Drives the built jar from outside, against real servers, with a plain AMQP client and plain HTTP.
 * It uses none of the product's classes, and only {@link io.amqprelay.harness.Fixture} needs JUnit.
 */
package io.amqprelay.harness;
