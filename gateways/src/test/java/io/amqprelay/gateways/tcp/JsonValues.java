package io.amqprelay.gateways.tcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.message.json.Json;
import java.util.Base64;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;

/** Generated topics and JSON values, rich in what a codec could confuse. */
public final class JsonValues {
  private JsonValues() {}

  public static Arbitrary<String> topics() {
    return texts().filter(text -> !text.isEmpty());
  }

  private static Arbitrary<String> texts() {
    return Arbitraries.of(
            "a", "é", "😀", "*", "#", ".", "\"", "\\", "\r", "\n", "\0", " ", "[]", "{}", "1",
            "null", "\uFEFF", "\u2028")
        .list()
        .ofMaxSize(5)
        .map(parts -> String.join("", parts));
  }

  public static Arbitrary<JsonNode> json() {
    Arbitrary<JsonNode> scalars =
        Arbitraries.oneOf(
            texts().map(TextNode::new),
            Arbitraries.integers().map(IntNode::new),
            Arbitraries.of(NullNode.instance, BooleanNode.TRUE),
            Arbitraries.bytes()
                .array(byte[].class)
                .ofMaxSize(5)
                .map(
                    bytes ->
                        Json.object().put("base64", Base64.getEncoder().encodeToString(bytes))));
    return Arbitraries.recursive(
        () -> scalars,
        inner ->
            Arbitraries.oneOf(
                inner.map(value -> new TextNode(value.toString())),
                inner.list().ofMaxSize(3).map(items -> Json.array().addAll(items)),
                Arbitraries.maps(texts(), inner)
                    .ofMaxSize(3)
                    .map(map -> Json.object().setAll(map))),
        0,
        2);
  }
}
