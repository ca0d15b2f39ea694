package io.amqprelay.harness.proxy;

import java.time.Duration;
import java.util.function.Predicate;

/** What a {@link CouchProxy} does with a request in place of passing it through. */
public sealed interface Answer {
  /** An error in CouchDB's own form. The request does not reach CouchDB. */
  static Answer error(int status, String error, String reason) {
    String body = "{\"error\":\"%s\",\"reason\":\"%s\"}".formatted(error, reason);
    return new Instead(status, "application/json", body);
  }

  /** The request does not reach CouchDB, and gets this reply. */
  record Instead(int status, String contentType, String body) implements Answer {}

  /** The request does not reach CouchDB, and gets a 201 with this error in the rows of some ids. */
  record RowErrors(String error, String reason, Predicate<String> ofId) implements Answer {}

  /** CouchDB carries out the request, and its reply arrives under another status. */
  record WithStatus(int status) implements Answer {}

  /** CouchDB carries out the request, and its reply arrives late. */
  record Late(Duration by) implements Answer {}

  /** Something else happens just before the request reaches CouchDB. */
  record Overtaken(Runnable by) implements Answer {}

  /** CouchDB carries out the request, and the connection closes with no reply. */
  record ReplyLost() implements Answer {}
}
