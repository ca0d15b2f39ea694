package io.amqprelay.e2e.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.CLI;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.ColorScheme;
import io.amqprelay.harness.Checkout;
import io.amqprelay.harness.Program;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A Chromium driven by Playwright: the one on {@code PATH}, or else Playwright's own. */
final class Chromium implements AutoCloseable {
  /** Far from UTC, so that a page that mixes the two up shows it. */
  static final String TIME_ZONE = "Asia/Tokyo";

  private static final List<String> NAMES =
      List.of("chromium", "google-chrome", "chromium-browser");

  // Without this, Playwright would download Firefox and WebKit too.
  private final Playwright playwright =
      Playwright.create(
          new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
  private final Browser browser;

  Chromium() {
    var options =
        new BrowserType.LaunchOptions().setArgs(List.of("--disable-gpu", "--disable-quic"));
    onPath().ifPresentOrElse(options::setExecutablePath, Chromium::download);
    browser = playwright.chromium().launch(options);
  }

  private static Optional<Path> onPath() {
    var folders = System.getenv("PATH").split(File.pathSeparator);
    return NAMES.stream()
        .flatMap(name -> Stream.of(folders).map(folder -> Path.of(folder, name)))
        .filter(Files::isExecutable)
        .findFirst();
  }

  /** Playwright caches it, so only the first run downloads. Its installer ends its own JVM. */
  private static void download() {
    var java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    var classPath = System.getProperty("java.class.path");
    var result =
        Program.run(
            List.of(
                java, "-cp", classPath, CLI.class.getName(), "install", "--only-shell", "chromium"),
            Map.of());
    assertThat(result.exit())
        .as(
            "Playwright could not download Chromium; put one of %s on PATH%n%s",
            NAMES, result.out() + result.err())
        .isZero();
  }

  /** A tab that shares nothing with the others. */
  Page newTab() {
    PlaywrightAssertions.setDefaultAssertionTimeout(30_000);
    return browser
        .newContext(
            new Browser.NewContextOptions()
                .setViewportSize(1200, 720)
                .setLocale("en-GB")
                .setTimezoneId(TIME_ZONE)
                .setIgnoreHTTPSErrors(true))
        .newPage();
  }

  /** Saves a picture in {@code src/test/target/screenshots}, for people to look at. */
  static void screenshot(Page page, String name, int width, ColorScheme scheme) {
    page.setViewportSize(width, 720);
    page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(scheme));
    var file = "src/test/target/screenshots/%s-%d-%s.png".formatted(name, width, scheme);
    page.screenshot(new Page.ScreenshotOptions().setPath(Checkout.root().resolve(file)));
  }

  @Override
  public void close() {
    playwright.close();
  }
}
