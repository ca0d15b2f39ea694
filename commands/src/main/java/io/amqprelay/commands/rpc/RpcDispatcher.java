package io.amqprelay.commands.rpc;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.googlecode.jsonrpc4j.ErrorResolver.JsonError;
import com.googlecode.jsonrpc4j.JsonRpcBasicServer;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.json.Json;
import io.amqprelay.relay.reconcile.UnknownOutcomeException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * JSON-RPC 2.0, from a command's bytes to its reply. jsonrpc4j calls the methods and maps their
 * errors; envelopes, ids and batches are handled here, since it strays from the specification.
 */
final class RpcDispatcher {

  private static final Logger log = LoggerFactory.getLogger(RpcDispatcher.class);

  private final JsonRpcBasicServer server;
  private final BooleanSupplier leader;

  /** {@code leader} says whether this relay leads, and throws a ServerException if none does. */
  RpcDispatcher(RpcMethods methods, BooleanSupplier leader) {
    this.leader = leader;
    server = new JsonRpcBasicServer(Json.MAPPER, methods, RpcMethods.class);
    server.setErrorResolver((failure, method, arguments) -> resolve(failure));
    server.setShouldLogInvocationErrors(false);
  }

  /** Whether the command changes nothing. One that is not JSON is only refused. */
  static boolean onlyReads(byte[] body) {
    try {
      return requestsIn(Json.readCommand(body)).stream()
          .map(request -> request.path("method").asText())
          .allMatch(Set.of("status", "list")::contains);
    } catch (ConfigException e) {
      return true;
    }
  }

  private static List<JsonNode> requestsIn(JsonNode command) {
    return command.isArray() ? command.valueStream().toList() : List.of(command);
  }

  /** Null if no reply is due: to a notification, or from a follower to all but {@code status}. */
  @Nullable JsonNode handle(byte[] body) {
    JsonNode command;
    try {
      command = Json.readCommand(body);
    } catch (ConfigException e) {
      return refuse(RpcErrorCode.NOT_JSON, String.valueOf(e.getMessage()));
    }
    if (command.isArray() && command.isEmpty()) {
      return refuse(RpcErrorCode.BAD_REQUEST, "the batch is empty");
    }
    List<JsonNode> requests = requestsIn(command);
    boolean forAll = requests.stream().allMatch(RpcDispatcher::isStatus);
    Function<JsonNode, ObjectNode> method = this::call;
    try {
      if (!forAll && !leader.getAsBoolean()) {
        return null;
      }
    } catch (ServerException noLeader) {
      String cause = String.valueOf(noLeader.getMessage());
      method =
          request -> isStatus(request) ? call(request) : error(RpcErrorCode.SERVER_REFUSED, cause);
    }
    ArrayNode replies = Json.array();
    for (JsonNode request : requests) {
      answer(request, method).ifPresent(replies::add);
    }
    return replies.isEmpty() || !command.isArray() ? replies.get(0) : replies;
  }

  @Nullable JsonNode tooLarge() {
    return refuse(RpcErrorCode.BAD_REQUEST, "a command has at most 1 MiB");
  }

  private @Nullable JsonNode refuse(RpcErrorCode code, String message) {
    try {
      if (!leader.getAsBoolean()) {
        return null;
      }
    } catch (ServerException noLeader) {
      log.debug("with no leader, every relay refuses a bad command", noLeader);
    }
    return logged("a command", error(code, message)).putNull("id");
  }

  private static boolean isStatus(JsonNode request) {
    return request.path("method").asText().equals("status");
  }

  private Optional<JsonNode> answer(JsonNode request, Function<JsonNode, ObjectNode> method) {
    JsonNode id = request.path("id");
    String fault = faultIn(request);
    ObjectNode reply =
        fault == null
            ? logged(request.path("method").asText(), method.apply(request))
            : logged("a command", error(RpcErrorCode.BAD_REQUEST, fault));
    return fault == null && id.isMissingNode()
        ? Optional.empty()
        : Optional.of(reply.set("id", id.isTextual() || id.isNumber() ? id : NullNode.instance));
  }

  private static @Nullable String faultIn(JsonNode request) {
    JsonNode id = request.path("id");
    if (!request.isObject()) {
      return "a request must be a JSON object";
    } else if (request.has("jsonrpc") && !"2.0".equals(request.path("jsonrpc").textValue())) {
      return "jsonrpc: must be \"2.0\"";
    } else if (!request.path("method").isTextual()) {
      return "method: must be a string";
    } else if (id.isContainerNode() || id.isBoolean()) {
      return "id: must be a string, a number or null";
    } else if (request.hasNonNull("params") && !request.path("params").isContainerNode()) {
      return "params: must be a JSON object";
    }
    return null;
  }

  private ObjectNode call(JsonNode request) {
    String method = request.path("method").asText();
    if (Stream.of(RpcMethods.class.getMethods()).noneMatch(it -> it.getName().equals(method))) {
      return error(
          RpcErrorCode.NO_SUCH_METHOD,
          "no such method; use add, check, remove, pause, resume, list or status");
    }
    JsonNode params = request.path("params");
    if (params.isArray() && !params.isEmpty()) {
      return error(RpcErrorCode.BAD_PARAMS, "params: must be named, in a JSON object");
    }
    ObjectNode inner = Json.object().put("jsonrpc", "2.0").put("id", 0).put("method", method);
    inner.putArray("params").add(params.isObject() ? params : Json.object());
    try {
      ByteArrayOutputStream reply = new ByteArrayOutputStream();
      server.handleRequest(new ByteArrayInputStream(Json.bytes(inner)), reply);
      return Json.MAPPER.readValue(reply.toByteArray(), ObjectNode.class);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static JsonError resolve(Throwable failure) {
    log.debug("a command failed", failure);
    if (failure instanceof ConfigException) {
      return new JsonError(RpcErrorCode.BAD_PARAMS.number(), failure.getMessage(), null);
    }
    if (failure instanceof UnknownOutcomeException) {
      return new JsonError(
          RpcErrorCode.SERVER_REFUSED.number(), failure.getMessage(), Map.of("outcome", "unknown"));
    }
    return failure instanceof ServerException
        ? new JsonError(RpcErrorCode.SERVER_REFUSED.number(), failure.getMessage(), null)
        : new JsonError(RpcErrorCode.INTERNAL.number(), "unexpected " + failure, null);
  }

  private static ObjectNode error(RpcErrorCode code, String message) {
    ObjectNode reply = Json.object().put("jsonrpc", "2.0");
    reply.putObject("error").put("code", code.number()).put("message", message);
    return reply;
  }

  private static ObjectNode logged(String subject, ObjectNode reply) {
    if (reply.has("error")) {
      log.warn("{} failed: {}", subject, reply.path("error").path("message").asText());
    }
    return reply;
  }
}
