package io.amqprelay.e2e.transfer;

import com.rabbitmq.client.GetResponse;
import io.amqprelay.harness.Site;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The queues that republished messages go to. */
public final class Queues {
  private Queues() {}

  public static String declare(Site site, String word, Map<String, Object> arguments) {
    return site.amqp()
        .onChannel(it -> it.queueDeclare(site.name(word), true, false, false, arguments))
        .getQueue();
  }

  /** Takes all that the queue holds now. */
  public static List<GetResponse> takeAll(Site site, String queue) {
    return site.amqp()
        .onChannel(
            channel -> {
              List<GetResponse> taken = new ArrayList<>();
              for (GetResponse next; (next = channel.basicGet(queue, true)) != null; ) {
                taken.add(next);
              }
              return taken;
            });
  }
}
