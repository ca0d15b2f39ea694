package io.amqprelay.commands.rpc;

import com.fasterxml.jackson.databind.JsonNode;

/** All that JSON-RPC can call. Each takes the request's named parameters as one object. */
public interface RpcMethods {
  JsonNode add(JsonNode params);

  JsonNode check(JsonNode params);

  JsonNode remove(JsonNode params);

  JsonNode pause(JsonNode params);

  JsonNode resume(JsonNode params);

  JsonNode list(JsonNode params);

  JsonNode databases(JsonNode params);

  JsonNode status(JsonNode params);
}
