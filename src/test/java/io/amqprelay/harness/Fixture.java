package io.amqprelay.harness;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.LifecycleMethodExecutionExceptionHandler;

/**
 * A {@link Site} for JUnit, which prints its relays' logs when a test fails. Register it with
 * {@code @RegisterExtension}: in an instance field for one test, in a static field for a class. On
 * a {@link Cluster}, it ends every fault after each test.
 */
public final class Fixture extends Site
    implements BeforeAllCallback,
        AfterEachCallback,
        AfterAllCallback,
        LifecycleMethodExecutionExceptionHandler {
  private static final int PRINTED_CHARACTERS = 20_000;

  static {
    Awaitility.setDefaultTimeout(Duration.ofSeconds(30));
    Awaitility.setDefaultPollDelay(Duration.ZERO);
    // Tests run side by side, so another thread's exception says nothing about this test.
    Awaitility.doNotCatchUncaughtExceptionsByDefault();
  }

  private boolean forWholeClass;

  public Fixture() {
    this(ServerPair.shared());
  }

  public Fixture(ServerPair servers) {
    super(servers);
    ClassArchive.make(servers);
  }

  public Fixture(ServerPair servers, String prefix) {
    super(servers, prefix);
    ClassArchive.make(servers);
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    forWholeClass = true;
  }

  @Override
  public void handleBeforeAllMethodExecutionException(ExtensionContext context, Throwable failure)
      throws Throwable {
    printLogs(context);
    throw failure;
  }

  @Override
  public void afterEach(ExtensionContext context) {
    if (context.getExecutionException().isPresent()) {
      printLogs(context);
    }
    if (!forWholeClass) {
      close();
    }
    if (servers() instanceof Cluster cluster) {
      cluster.restore();
    }
  }

  @Override
  public void afterAll(ExtensionContext context) {
    close();
  }

  private void printLogs(ExtensionContext context) {
    var logs = logs();
    System.err.println("=== " + context.getDisplayName() + " failed; the relays' logs end with:");
    System.err.println(logs.substring(Math.max(0, logs.length() - PRINTED_CHARACTERS)));
  }
}
