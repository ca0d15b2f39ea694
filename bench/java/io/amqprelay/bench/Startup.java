package io.amqprelay.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import io.amqprelay.harness.Cli;
import io.amqprelay.harness.Installed;
import io.amqprelay.harness.JsonNodes;
import io.amqprelay.harness.Program;
import io.amqprelay.harness.Rpc;
import io.amqprelay.harness.Site;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;

/** Times a relay on a new site until it answers {@code list}, then a publish, and --help. */
final class Startup implements Measurement {
  static final String ANSWER = "start to first command answered";
  static final String HELP = "--help";
  static final String PUBLISH = "a publish";

  private final Function<Cli, Installed> install;
  private Installed installed;

  Startup(Function<Cli, Installed> install) {
    this.install = install;
  }

  @Override
  public Map<String, Double> take(BenchRelay relay, Scale scale) {
    if (installed == null) {
      installed = install.apply(BenchRelay.launcher(relay.site()));
    }
    try (Site site = new Site(relay.site().servers())) {
      Cli cli = BenchRelay.launcher(site).withProgram(installed.launcher());
      double answer = site.amqp().onChannel(channel -> firstAnswer(site, cli, channel));
      String queue =
          site.amqp().onChannel(it -> it.queueDeclare("", false, true, false, null).getQueue());
      return Map.of(
          ANSWER,
          answer,
          PUBLISH,
          seconds(cli, "publish", "", queue, "hello"),
          HELP,
          seconds(cli, "--help"));
    }
  }

  private static double seconds(Cli cli, String... args) {
    Stopwatch running = Stopwatch.start();
    cli.run(args).ok();
    return running.seconds();
  }

  @Override
  public void close() {
    if (installed != null) {
      installed.close();
    }
  }

  /** A command sent while no relay runs is not kept, so it is sent again and again. */
  private static double firstAnswer(Site site, Cli cli, Channel channel) throws Exception {
    channel.exchangeDeclare(site.commandExchange(), "fanout", true);
    String replies = channel.queueDeclare().getQueue();
    CountDownLatch answered = new CountDownLatch(1);
    channel.basicConsume(replies, true, (tag, reply) -> answered.countDown(), tag -> {});
    BasicProperties properties = new BasicProperties.Builder().replyTo(replies).build();
    byte[] list = Rpc.request("list", JsonNodes.json("{}")).toString().getBytes(UTF_8);
    Stopwatch starting = Stopwatch.start();
    Program process = site.launchRelay(cli);
    while (!answered.await(10, MILLISECONDS)) {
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
