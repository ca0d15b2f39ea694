/**
 * The benchmark behind {@code bin/bench}. It drives the built jar from outside, and sets each
 * figure beside one taken in the same run, since only their ratio carries over to another machine.
 * To add a row, see {@link io.amqprelay.bench.BenchRows}.
 */
package io.amqprelay.bench;
