package io.amqprelay.config;

import io.amqprelay.message.json.ConfigException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The exchanges and queues that a series of {@code add}s would create. It finds the spec that would
 * fail on what an earlier one created, or on what none creates. Not thread-safe.
 */
public final class PlannedTopology {
  private final Map<String, ExchangeSpec> exchanges = new HashMap<>();
  private final Map<String, QueueSpec> queues = new HashMap<>();

  /**
   * Takes the next spec, and returns what it would create.
   *
   * @param missing what it names and the broker does not have now
   * @throws ConfigException if its {@code add} would fail
   */
  public List<TopologyItem> add(ListenSpec spec, Collection<TopologyItem> missing) {
    List<TopologyItem> created = new ArrayList<>();
    for (ExchangeSpec exchange : spec.exchanges()) {
      TopologyItem item = TopologyItem.exchange(exchange.name());
      ExchangeSpec planned = exchanges.get(exchange.name());
      if (planned == null && missing.contains(item)) {
        require(!exchange.flags().is(Flags.Flag.PASSIVE), item);
        exchanges.put(exchange.name(), exchange);
        created.add(TopologyItem.exchange(exchange));
      } else if (planned != null
          && !exchange.takenAsItIs()
          && !exchange.declaresTheSameAs(planned)) {
        throw contradiction(item);
      }
    }
    for (BindingSpec binding : spec.bindings()) {
      TopologyItem item = TopologyItem.exchange(binding.exchange());
      require(!missing.contains(item) || exchanges.containsKey(binding.exchange()), item);
    }
    QueueSpec queue = spec.queue();
    TopologyItem item = TopologyItem.queue(spec.queueName());
    QueueSpec planned = queue.brokerNamed() ? null : queues.get(spec.queueName());
    if (planned == null && missing.contains(item)) {
      require(!queue.flags().is(Flags.Flag.PASSIVE), item);
      queues.put(spec.queueName(), queue);
      created.add(item);
    } else if (planned != null && !queue.takenAsItIs() && !queue.declaresTheSameAs(planned)) {
      throw contradiction(item);
    }
    return created;
  }

  /** The types of the exchanges that would be created, by name. */
  public Map<String, String> exchangeTypes() {
    return exchanges.values().stream()
        .collect(Collectors.toMap(ExchangeSpec::name, ExchangeSpec::type));
  }

  private static void require(boolean available, TopologyItem item) {
    if (!available) {
      throw new ConfigException(
          item.inWords() + " does not exist; declare it in this spec or in an earlier one");
    }
  }

  private static ConfigException contradiction(TopologyItem item) {
    return new ConfigException(
        "an earlier spec creates " + item.inWords() + " with other settings; make them agree");
  }
}
