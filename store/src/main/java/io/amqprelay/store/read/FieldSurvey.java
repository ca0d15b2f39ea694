package io.amqprelay.store.read;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.amqprelay.message.body.BodyText;
import io.amqprelay.message.document.DocumentFields;
import io.amqprelay.message.document.HeaderTypes;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.select.FieldPath;
import io.amqprelay.message.select.MessageContent;
import io.amqprelay.message.select.Selection;
import io.amqprelay.message.select.ShortText;
import io.amqprelay.message.where.Verdict;
import io.amqprelay.store.FieldList;
import io.amqprelay.store.StoredMessage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.LongConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Lists the paths of a selection's newest messages. The counts are exact for the messages that it
 * has read. Used once.
 */
final class FieldSurvey {
  private static final int MOST_MESSAGES = 5_000;
  private static final int MOST_PATHS = 1_000;
  private static final int MOST_VALUES = 100_000;

  /** So that one long list does not end the sample. */
  private static final int NEW_VALUES_OF_A_MESSAGE = 1_000;

  private static final int VALUE_CHARACTERS = 100;
  private static final int PATH_CHARACTERS = 500;

  private static final Pattern SPECIAL = Pattern.compile("[\\\\.\\[\\]=!<>&()]|^\\s|\\s$");

  /** These differ for each message, or say how the relay has stored it. */
  private static final Set<String> LEFT_OUT =
      Set.of(
          "_id",
          "_rev",
          "_attachments",
          "v",
          "seq",
          "received",
          "feed",
          "body",
          "original",
          "unpacked",
          DocumentFields.EXACT_BYTES,
          DocumentFields.SENT_AS,
          HeaderTypes.FIELD);

  /** How many messages have a path or a value, each counted once. */
  private static final class Tally {
    long messages;
    long lastMessage;

    void add(long message) {
      messages += message == lastMessage ? 0 : 1;
      lastMessage = message;
    }
  }

  private record Seen(Tally tally, Set<String> types, Map<JsonNode, Tally> values) {}

  private final Selection selection;
  private final LongConsumer progress;
  private final Map<String, Seen> paths = new TreeMap<>();
  private long messages;
  private long unjudged;
  private int values;
  private int valuesBeforeMessage;
  private boolean full;
  private boolean leftOut;

  FieldSurvey(Selection selection, LongConsumer progress) {
    this.progress = progress;
    this.selection = selection;
  }

  FieldList run(Iterable<MessageRun> runs, int commonest) {
    for (Iterator<MessageRun> each = runs.iterator(); !full && each.hasNext(); ) {
      each.next().reader().forEach(this::judge);
      progress.accept(0);
    }
    List<FieldList.Field> fields =
        paths.entrySet().stream()
            .map(
                path ->
                    new FieldList.Field(
                        path.getKey(),
                        List.copyOf(path.getValue().types),
                        path.getValue().tally.messages,
                        path.getValue().values.entrySet().stream()
                            .map(it -> new FieldList.Value(it.getKey(), it.getValue().messages))
                            .sorted(
                                Comparator.comparingLong(FieldList.Value::count)
                                    .reversed()
                                    .thenComparing(it -> it.value().asText()))
                            .limit(commonest)
                            .toList()))
            .toList();
    return new FieldList(messages, full, leftOut, fields, unjudged);
  }

  private boolean judge(MessageContent whole) {
    progress.accept(1);
    Verdict verdict = StoredMessage.judge(selection, whole);
    if (!verdict.matches()) {
      unjudged += verdict.failure() == null ? 0 : 1;
      return true;
    }
    full = messages == MOST_MESSAGES || values >= MOST_VALUES;
    if (!full) {
      messages++;
      valuesBeforeMessage = values;
      add(selection.visiblePart(whole));
    }
    return !full;
  }

  private void add(MessageContent message) {
    message.feeds().forEach(feed -> note("feed", "string", TextNode.valueOf(feed)));
    message
        .envelope()
        .forEachEntry(
            (name, value) -> {
              if (!LEFT_OUT.contains(name)) {
                try (JsonParser json = Json.tree(value).traverse()) {
                  json.nextToken();
                  walk(escape(name), json);
                } catch (IOException e) {
                  throw new UncheckedIOException(e);
                }
              }
            });
    BodyText body = message.text();
    if (body != null
        && !(body.isJson()
            && body.parseShortened(
                new ShortText(),
                json -> {
                  json.nextToken();
                  walk("body", json);
                  return true;
                },
                tooLong -> false))) {
      String text = body.string();
      note("body", text == null ? "bytes" : "string", text == null ? null : TextNode.valueOf(text));
    }
  }

  private void walk(String path, JsonParser json) throws IOException {
    if (path.length() > PATH_CHARACTERS) {
      leftOut = true;
      json.skipChildren();
    } else if (json.isExpectedStartObjectToken()) {
      for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
        json.nextToken();
        walk(path + "." + escape(name), json);
      }
    } else if (json.isExpectedStartArrayToken()) {
      while (json.nextToken() != JsonToken.END_ARRAY) {
        walk(path + "[any]", json);
      }
    } else if (json.hasToken(JsonToken.VALUE_NULL)) {
      note(path, "null", null);
    } else {
      note(
          path,
          json.currentToken().isNumeric()
              ? "number"
              : json.currentToken().isBoolean() ? "boolean" : "string",
          FieldPath.value(json));
    }
  }

  /** As a filter and {@code by} read a name. */
  private static String escape(String name) {
    return SPECIAL.matcher(name).replaceAll("\\\\$0");
  }

  private void note(String path, String type, @Nullable JsonNode value) {
    if (paths.size() == MOST_PATHS && !paths.containsKey(path)) {
      leftOut = true;
      return;
    }
    Seen seen =
        paths.computeIfAbsent(
            path, unused -> new Seen(new Tally(), new TreeSet<>(), new HashMap<>()));
    seen.tally.add(messages);
    seen.types.add(type);
    if (value != null && value.asText().length() <= VALUE_CHARACTERS) {
      if (values - valuesBeforeMessage < NEW_VALUES_OF_A_MESSAGE
          || seen.values.containsKey(value)) {
        seen.values
            .computeIfAbsent(
                value,
                unused -> {
                  values++;
                  return new Tally();
                })
            .add(messages);
      } else {
        leftOut = true;
      }
    }
  }
}
