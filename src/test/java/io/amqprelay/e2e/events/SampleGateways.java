package io.amqprelay.e2e.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.gateways.plugin.Gateway;
import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Message;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.gateways.plugin.Subscription;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.jar.JarOutputStream;
import java.util.zip.ZipEntry;

/** Gateways that behave as their options say, for a relay to load from a jar. */
public final class SampleGateways {
  private SampleGateways() {}

  /** Answers the topic {@code in} on the topic {@code out}, misbehaves, or only holds a port. */
  public static class First implements Gateway {
    @Override
    public String name() {
      return getClass().getSimpleName().toLowerCase(Locale.ROOT);
    }

    @Override
    public Running start(ObjectNode options, Handle relay) throws Exception {
      var fault = options.path("fault").asText();
      act(fault, "start");
      if (options.has("port")) {
        return new ServerSocket(options.get("port").asInt(), 1, InetAddress.getLoopbackAddress())
            ::close;
      }
      new Thread(() -> act(fault, "work")).start();
      relay.report().clients(1);
      relay
          .subscribe(
              options.path("in").asText("in"),
              "only",
              message -> {
                act(fault, "receive");
                var unused =
                    relay.publish(Message.of(options.path("out").asText("out"), message.data()));
              })
          .get();
      return () -> act(fault, "close");
    }

    private static void act(String fault, String moment) {
      if (fault.equals("throws at " + moment)) {
        throw new NoClassDefFoundError("its/Library");
      } else if (fault.equals("hangs at " + moment)) {
        new CompletableFuture<Void>().join();
      }
    }
  }

  /**
   * Calls rarely used methods of the handle, and publishes what it saw on the topic {@code seen}.
   */
  public static final class Corners extends First {
    @Override
    public Running start(ObjectNode options, Handle relay) throws Exception {
      var seen = new LinkedBlockingQueue<String>();
      relay.subscribe("ended", "a", message -> seen.add("a got ended")).get();
      relay.subscribe("ended", "b", message -> seen.add("b got ended")).get();
      relay.subscribe("stays", "a", message -> seen.add("a got stays")).get();
      relay.unsubscribeAll("ended");
      for (var pair : List.of("ended a", "ended b", "stays a")) {
        relay.kept().subscribe(pair.split(" ", -1)[0], pair.split(" ", -1)[1], options).get();
      }
      int ended = relay.kept().unsubscribeAll("ended").get();
      var left = relay.kept().list().get().stream().map(Subscription::topic).toList();

      var huge = Message.of("stays", new byte[Message.DATA_BYTES + 1]);
      var before = relay.publish(Message.text("ended", "x"));
      var refused = relay.publish(huge).handle((done, failure) -> failure.getMessage());
      var replayed =
          relay.kept().replay(huge, Instant.now()).handle((done, failure) -> failure.getMessage());
      CompletableFuture.allOf(before, relay.publish(Message.text("stays", "x"))).get();

      var report =
          List.of(seen.take(), ended + " ended", left + " left", refused.get(), replayed.get());
      relay.publish(Message.text("seen", String.join("; ", report))).get();
      return () -> {};
    }
  }

  public static final class Second extends First {}

  public static final class Third extends First {}

  public static final class Fourth extends First {}

  public static final class Leader extends First {
    @Override
    public boolean leadOnly() {
      return true;
    }
  }

  /** Writes a jar of them, which also names a class that it lacks. */
  static void writeJar(Path file) throws IOException {
    try (var jar = new JarOutputStream(Files.newOutputStream(file))) {
      var services = new StringBuilder("no.such.Gateway\n");
      for (Class<?> type : SampleGateways.class.getNestMembers()) {
        var path = type.getName().replace('.', '/') + ".class";
        jar.putNextEntry(new ZipEntry(path));
        try (var bytes = type.getClassLoader().getResourceAsStream(path)) {
          bytes.transferTo(jar);
        }
        services.append(type == SampleGateways.class ? "" : type.getName() + "\n");
      }
      jar.putNextEntry(new ZipEntry("META-INF/services/" + Gateway.class.getName()));
      jar.write(services.toString().getBytes(UTF_8));
    }
  }
}
