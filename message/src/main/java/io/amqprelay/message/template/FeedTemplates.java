package io.amqprelay.message.template;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.amqprelay.message.path.JsonPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Fills in the {@code feed} templates for one message. */
final class FeedTemplates {
  private static final int MAX_FEEDS = 10_000;

  private final PlaceholderValues values;
  private final SizeLimit limit = new SizeLimit("the feed names", 1);

  private FeedTemplates(PlaceholderValues values) {
    this.values = values;
  }

  /** Each name once, in the templates' order. */
  static List<String> of(List<TextTemplate> templates, PlaceholderValues values)
      throws IOException {
    FeedTemplates feeds = new FeedTemplates(values);
    Set<String> names = new LinkedHashSet<>();
    for (TextTemplate template : templates) {
      names.addAll(feeds.names(template));
      checkCount(names.size());
    }
    return List.copyOf(names);
  }

  /** A name for each combination of one item from each placeholder. */
  private List<String> names(TextTemplate template) throws IOException {
    List<List<String>> choices = new ArrayList<>();
    long count = 1;
    for (JsonPath path : template.paths()) {
      Set<String> items = items(values.at(path));
      if (items.isEmpty()) {
        return List.of();
      }
      choices.add(List.copyOf(items));
      count *= items.size();
      checkCount(count);
    }
    List<String> names = new ArrayList<>();
    for (int combination = 0; combination < count; combination++) {
      names.add(name(template, choices, combination));
    }
    return names;
  }

  /** The digits of {@code combination} choose the items, each in the base of its list's length. */
  private String name(TextTemplate template, List<List<String>> choices, int combination) {
    StringBuilder name = new StringBuilder();
    append(name, template.literals().get(0));
    for (int i = 0; i < choices.size(); i++) {
      List<String> items = choices.get(i);
      append(name, items.get(combination % items.size()));
      append(name, template.literals().get(i + 1));
      combination /= items.size();
    }
    if (!FeedName.fits(name.toString())) {
      throw new TemplateLimitException(
          "a feed's name would have more than " + FeedName.MAX_BYTES + " bytes");
    }
    return name.toString();
  }

  private void append(StringBuilder name, String text) {
    limit.add(text.length());
    name.append(text);
  }

  /** A list's items, or the one value. Only strings, numbers and booleans can be in a name. */
  private static Set<String> items(@Nullable JsonSlice value) throws IOException {
    Set<String> items = new LinkedHashSet<>();
    if (value == null) {
      return items;
    }
    new SizeLimit("a value in a feed's name", 1).add(value.bytes());
    try (JsonParser parser = value.open()) {
      if (!parser.isExpectedStartArrayToken()) {
        addItem(parser, items);
        return items;
      }
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        addItem(parser, items);
      }
    }
    return items;
  }

  private static void addItem(JsonParser item, Set<String> items) throws IOException {
    if (item.currentToken().isScalarValue() && !item.hasToken(JsonToken.VALUE_NULL)) {
      items.add(item.getText());
      checkCount(items.size());
    }
    item.skipChildren();
  }

  private static void checkCount(long feeds) {
    if (feeds > MAX_FEEDS) {
      throw new TemplateLimitException("the message would be in more than " + MAX_FEEDS + " feeds");
    }
  }
}
