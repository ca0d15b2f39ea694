package io.amqprelay.e2e.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.ColorScheme;
import io.amqprelay.harness.Http;
import io.amqprelay.harness.Unchecked;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.io.IOUtils;

/**
 * The web page in a tab. Closing it fails if a script failed, the Content-Security-Policy was
 * broken, or a request went elsewhere or had the key in its address.
 */
final class PageTab implements AutoCloseable {
  private static final String AXE =
      Unchecked.get(() -> IOUtils.resourceToString("/axe.min.js", UTF_8));

  final Page page;
  private final List<String> faults = new ArrayList<>();

  PageTab(Page page, String url) {
    this.page = page;
    page.onPageError(faults::add);
    page.onDialog(dialog -> faults.add("a script ran: " + dialog.message()));
    page.onConsoleMessage(
        message -> {
          if (message.text().contains("Content Security Policy")) {
            faults.add(message.text());
          }
        });
    page.onRequest(
        request -> {
          if (!request.url().replace("blob:", "").startsWith(url)
              || request.url().contains(Http.KEY)) {
            faults.add("asked for " + request.url());
          }
        });
    var policy = page.navigate(url).headerValue("Content-Security-Policy");
    assertThat(policy).startsWith("default-src 'none'").doesNotContain("unsafe");
  }

  /**
   * Takes screenshots at several widths, in dark and in light. Nothing may stick out sideways, and
   * axe-core may find nothing serious.
   */
  void look(String name) {
    Chromium.screenshot(page, name, 375, ColorScheme.DARK);
    var dark = measure();
    checkAccessibility();
    for (int width : List.of(780, 1000, 1200)) {
      Chromium.screenshot(page, name, width, ColorScheme.LIGHT);
      assertThat(measure()).isNotEqualTo(dark);
    }
    checkAccessibility();
  }

  private void checkAccessibility() {
    page.evaluate(AXE);
    // To preload, axe-core would copy imported style sheets into inline ones, which the policy
    // forbids.
    var serious =
        """
        axe.run({preload: false, resultTypes: ['violations']}).then(({violations}) => violations
          .filter(({impact}) => ['serious', 'critical'].includes(impact))
          .flatMap(({id, nodes}) => nodes.map(({html}) => `${id}: ${html}`)))""";
    assertThat(page.evaluate(serious)).isEqualTo(List.of());
  }

  private Object measure() {
    assertThat(page.evaluate("document.documentElement.scrollWidth - innerWidth")).isEqualTo(0);
    var overflowing =
        "[...document.querySelectorAll('.card')].filter((it) => it.scrollWidth > it.clientWidth)";
    assertThat(page.evaluate(overflowing + ".length")).isEqualTo(0);
    return page.evaluate("getComputedStyle(document.body).backgroundColor");
  }

  void signIn(String key) {
    page.getByLabel("API key").fill(key);
    press("Enter");
  }

  void press(String... keys) {
    List.of(keys).forEach(page.keyboard()::press);
  }

  Locator row(String text) {
    return page.locator("tbody tr").filter(new Locator.FilterOptions().setHasText(text));
  }

  Locator button(String name) {
    return named(AriaRole.BUTTON, name);
  }

  Locator link(String name) {
    return named(AriaRole.LINK, name);
  }

  Locator field(String label) {
    return page.getByLabel(label, new Page.GetByLabelOptions().setExact(true));
  }

  Locator dialog() {
    return page.getByRole(AriaRole.DIALOG);
  }

  private Locator named(AriaRole role, String name) {
    return page.getByRole(role, new Page.GetByRoleOptions().setName(name).setExact(true));
  }

  @Override
  public void close() {
    page.close();
    assertThat(faults).isEmpty();
  }
}
