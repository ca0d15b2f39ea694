package io.amqprelay.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.amqprelay.harness.ServerPair.Server;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Asks a RabbitMQ cluster where things are. It evaluates Erlang on healthy nodes, because the
 * {@code list_} commands of {@code rabbitmqctl} wait for a node that is stalled.
 */
public final class BrokerInspector {
  /** A node's number ends its name, as in rabbit2@localhost, or its host, as in a container. */
  private static final Pattern NODE_NUMBER = Pattern.compile("rabbit\\D*([123])");

  private static final Pattern QUOTED = Pattern.compile("\"([^\"]*)\"");

  private final Cluster cluster;

  /** The name is the one that the client gave, or empty. */
  public record ClientConnection(int node, String name) {}

  BrokerInspector(Cluster cluster) {
    this.cluster = cluster;
  }

  int nodeOfQueue(String queue) {
    String answer =
        cluster.rabbitmqctl(
            "eval",
            """
            Name = rabbit_misc:r(<<"/">>, queue, base64:decode("%s")),
            {ok, Queue} = rabbit_amqqueue:lookup(Name),
            case amqqueue:get_pid(Queue) of {_, Node} -> Node; Pid -> node(Pid) end.
            """
                .formatted(Base64.getEncoder().encodeToString(queue.getBytes(UTF_8))));
    var number = NODE_NUMBER.matcher(answer);
    if (!number.find()) {
      throw new AssertionError("no node holds " + queue + ": " + answer);
    }
    return Integer.parseInt(number.group(1));
  }

  List<ClientConnection> connections() {
    return cluster.healthy(Server.RABBITMQ).parallelStream()
        .flatMap(node -> connectionsAt(node).stream())
        .toList();
  }

  /** A connection that closes meanwhile gives no properties, and is left out. */
  private List<ClientConnection> connectionsAt(int node) {
    String answer =
        cluster.rabbitmqctl(
            node,
            "eval",
            """
            [case lists:keyfind(<<"connection_name">>, 1, Properties) of
               {_, _, Name} -> base64:encode(Name);
               false -> <<"">>
             end
             || Pid <- rabbit_networking:local_connections(),
                [{_, Properties}] <- [catch rabbit_reader:info(Pid, [client_properties])]].
            """);
    return QUOTED
        .matcher(answer.replace("<<>>", "\"\""))
        .results()
        .map(name -> new String(Base64.getDecoder().decode(name.group(1)), UTF_8))
        .map(name -> new ClientConnection(node, name))
        .toList();
  }
}
