package io.amqprelay.harness;

import com.fasterxml.jackson.databind.JsonNode;

/** What a program that has ended left behind. */
public record Result(int exit, String out, String err) {
  /** This result; throws unless the exit code is 0. */
  public Result ok() {
    if (exit != 0) {
      throw new AssertionError("exit code " + exit + "\n" + out + err);
    }
    return this;
  }

  /** The standard output of a successful run, as JSON. */
  public JsonNode json() {
    return JsonNodes.parse(ok().out());
  }
}
