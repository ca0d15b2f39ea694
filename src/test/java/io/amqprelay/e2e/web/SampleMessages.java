package io.amqprelay.e2e.web;

import static io.amqprelay.harness.JsonNodes.json;

import io.amqprelay.harness.Amqp.Message;
import io.amqprelay.harness.PlainCouchClient;
import io.amqprelay.harness.Site;

/** Messages that several tests publish, and a rule that refuses some. */
final class SampleMessages {
  static final String REFUSAL = "no bad posts";

  private SampleMessages() {}

  /** Bodies {@code {"n": from}} up to, but not including, {@code to}. */
  static void publish(Site site, String exchange, String feed, int from, int to) {
    site.amqp().publish(exchange, to - from, n -> Message.of(feed, "{\"n\":" + (from + n) + "}"));
  }

  /** Makes CouchDB refuse the messages whose body has a member {@code bad}. */
  static void forbidBadPosts(Site site) {
    var rule = "function (d) { if (d.body && d.body.bad) throw {forbidden: \"" + REFUSAL + "\"}; }";
    site.couch().put(rules(site), json("{validate_doc_update: '%s'}", rule));
  }

  static void allowBadPosts(Site site) {
    var revision = site.couch().get(rules(site)).get("_rev").asText();
    site.couch().delete(rules(site) + "?rev=" + revision);
  }

  private static String rules(Site site) {
    return PlainCouchClient.escape(site.messageDb()) + "/_design/rules";
  }
}
