package io.amqprelay.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.Rpc;
import io.amqprelay.harness.Site;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

/** From starting a relay on a new site until it answers {@code list}, and the time of --help. */
final class Startup implements Measurement {
  static final String ANSWER = "first answer";
  static final String HELP = "help";

  @Override
  public Map<String, Double> take(BenchRelay relay, Scale scale) {
    try (Site site = new Site(relay.site().servers())) {
      double answer = site.amqp().onChannel(channel -> firstAnswer(site, channel));
      Stopwatch help = Stopwatch.start();
      BenchRelay.launcher(site).run("--help").ok();
      return Map.of(ANSWER, answer, HELP, help.seconds());
    }
  }

  /** A command sent while no relay runs is not kept, so it is sent again and again. */
  private static double firstAnswer(Site site, Channel channel) throws Exception {
    channel.exchangeDeclare(site.commandExchange(), "fanout", true);
    String replies = channel.queueDeclare().getQueue();
    CountDownLatch answered = new CountDownLatch(1);
    channel.basicConsume(replies, true, (tag, reply) -> answered.countDown(), tag -> {});
    BasicProperties properties = new BasicProperties.Builder().replyTo(replies).build();
    byte[] list = Rpc.request("list", JsonNodes.json("{}")).toString().getBytes(UTF_8);
    Stopwatch starting = Stopwatch.start();
    Program process = site.launchRelay(BenchRelay.launcher(site));
    while (!answered.await(20, MILLISECONDS)) {
      if (starting.seconds() > 60) {
        throw new IllegalStateException("the relay did not answer:\n" + process.log());
      }
      channel.basicPublish(site.commandExchange(), "", properties, list);
    }
    double seconds = starting.seconds();
    process.terminate();
    return seconds;
  }
}
