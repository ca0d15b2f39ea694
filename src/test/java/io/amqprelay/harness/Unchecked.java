package io.amqprelay.harness;

import java.util.concurrent.Callable;

/** In a test any checked exception is a failure, so the harness declares none. */
public final class Unchecked {
  private Unchecked() {}

  public interface Action {
    void run() throws Exception;
  }

  public static <T> T get(Callable<T> call) {
    try {
      return call.call();
    } catch (RuntimeException e) {
      throw e;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  public static void run(Action action) {
    get(
        () -> {
          action.run();
          return null;
        });
  }
}
