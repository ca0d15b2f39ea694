package io.amqprelay.gateways;

import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.client.concurrent.MemoryLimiter;
import io.amqprelay.client.concurrent.MemoryLimiter.Account;
import io.amqprelay.client.concurrent.SerialExecutor;
import io.amqprelay.client.couch.Database;
import io.amqprelay.relay.Relay;
import io.amqprelay.relay.amqp.Broker;
import java.util.function.Function;

/**
 * What the parts of one running gateway share.
 *
 * @param exchange the event exchange
 * @param thread the gateway's thread, on which its receivers run and its futures complete
 * @param limiters the process's one limiter for each budget
 */
public record GatewayContext(
    String name,
    Relay relay,
    Broker broker,
    String exchange,
    SerialExecutor thread,
    GatewayCounters counters,
    Function<MemoryBudget, MemoryLimiter> limiters) {
  public Account newAccount(MemoryBudget budget) {
    return limiters.apply(budget).newAccount();
  }

  public Database configDb() {
    return relay.installation().configDb();
  }

  /** Starts its log lines, and names its connections and threads. */
  public String label() {
    return "gateway " + name;
  }
}
