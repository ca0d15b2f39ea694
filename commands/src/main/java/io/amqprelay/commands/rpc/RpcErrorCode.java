package io.amqprelay.commands.rpc;

/** JSON-RPC's error codes. */
public enum RpcErrorCode {
  NOT_JSON(-32700),
  BAD_REQUEST(-32600),
  NO_SUCH_METHOD(-32601),
  BAD_PARAMS(-32602),
  INTERNAL(-32603),
  SERVER_REFUSED(-32000);

  private final int number;

  RpcErrorCode(int number) {
    this.number = number;
  }

  public int number() {
    return number;
  }
}
