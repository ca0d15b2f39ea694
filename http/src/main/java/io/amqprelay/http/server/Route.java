package io.amqprelay.http.server;

import io.amqprelay.gateways.auth.Right;
import org.jspecify.annotations.Nullable;

/**
 * A method and a path, who may call it, and what answers. Routes match in the order of their list.
 *
 * @param path with {@code {name}} for a segment that {@link HttpCall#path} gives
 * @param right null where no key is needed
 * @param otherRight one that does as well
 */
public record Route(
    String method,
    String path,
    @Nullable Right right,
    boolean takesKeyInBody,
    boolean takesTokens,
    @Nullable Right otherRight,
    Handler handler) {

  /** A route that refuses tokens. */
  public Route(
      String method, String path, @Nullable Right right, boolean takesKeyInBody, Handler handler) {
    this(method, path, right, takesKeyInBody, false, null, handler);
  }

  /** Runs on a thread of its own, once the key has been checked, and may block. */
  public interface Handler {
    Reply answer(HttpCall call) throws Exception;
  }

  private record NonBlocking(Handler handler) implements Handler {
    @Override
    public Reply answer(HttpCall call) throws Exception {
      return handler.answer(call);
    }
  }

  /**
   * A GET whose handler never blocks, and answers {@link Reply#stream}. The limit on calls does not
   * apply to it, so that thousands of clients can reconnect at once.
   */
  public static Route stream(String path, Right right, Handler handler) {
    return get(path, right, new NonBlocking(handler));
  }

  boolean countsAsCall() {
    return right != null && !(handler instanceof NonBlocking);
  }

  /** A GET that needs no key. */
  public static Route open(String path, Handler handler) {
    return new Route("GET", path, null, false, handler);
  }

  public static Route get(String path, Right right, Handler handler) {
    return new Route("GET", path, right, false, handler);
  }

  public static Route post(String path, Right right, Handler handler) {
    return new Route("POST", path, right, false, handler);
  }

  public static Route delete(String path, Right right, Handler handler) {
    return new Route("DELETE", path, right, false, handler);
  }

  /** The same route, where the JSON body's {@code key} may stand for the header. */
  public Route keyInBody() {
    return new Route(method, path, right, true, takesTokens, otherRight, handler);
  }

  /**
   * The same route, open to tokens too. Its handler must give them nothing but what {@link
   * HttpCall#token} grants.
   */
  public Route orToken() {
    return new Route(method, path, right, takesKeyInBody, true, otherRight, handler);
  }

  public Route orRight(Right other) {
    return new Route(method, path, right, takesKeyInBody, takesTokens, other, handler);
  }
}
