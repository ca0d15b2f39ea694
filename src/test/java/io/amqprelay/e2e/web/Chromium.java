package io.amqprelay.e2e.web;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.ColorScheme;
import io.amqprelay.harness.Checkout;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The machine's own Chromium, driven by Playwright, which downloads no browser. */
final class Chromium implements AutoCloseable {
  private static final List<String> NAMES =
      List.of("chromium", "google-chrome", "chromium-browser");

  private final Playwright playwright =
      Playwright.create(
          new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
  private final Browser browser =
      playwright
          .chromium()
          .launch(
              new BrowserType.LaunchOptions()
                  .setExecutablePath(onPath())
                  .setArgs(List.of("--disable-gpu", "--disable-quic")));

  private static Path onPath() {
    var folders = System.getenv("PATH").split(File.pathSeparator);
    return NAMES.stream()
        .flatMap(name -> Stream.of(folders).map(folder -> Path.of(folder, name)))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(() -> new IllegalStateException("install one of " + NAMES + " on PATH"));
  }

  /** A tab that shares nothing with the others. */
  Page newTab() {
    PlaywrightAssertions.setDefaultAssertionTimeout(30_000);
    return browser.newPage(
        new Browser.NewPageOptions().setViewportSize(1200, 720).setLocale("en-GB"));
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
