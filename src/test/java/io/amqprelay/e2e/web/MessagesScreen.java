package io.amqprelay.e2e.web;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Locator;
import io.amqprelay.harness.Http;
import java.util.stream.IntStream;

/** The Messages screen in a tab. */
record MessagesScreen(PageTab tab, Http http) {
  /** Those of {@link SampleMessages#publish}, from one number to another, up or down. */
  static String[] bodies(int first, int last) {
    int step = first < last ? 1 : -1;
    return IntStream.iterate(first, n -> n != last + step, n -> n + step)
        .mapToObj(n -> "{\"n\":" + n + "}")
        .toArray(String[]::new);
  }

  void signIn(String key) {
    tab.signIn(key);
    assertThat(tab.page.locator("nav [aria-current]")).hasCount(1);
  }

  /** Opens an address, and returns once the screen for it has replaced the one before. */
  void show(String address) {
    anew(() -> tab.page.navigate(http.url("/#messages?" + address)));
  }

  void search(String text) {
    anew(
        () -> {
          box().fill(text);
          tab.press("Enter");
        });
  }

  /** Searches with one of the fields that fold away. */
  void searchIn(String label, String text) {
    anew(
        () -> {
          folded(label).fill(text);
          tab.press("Enter");
        });
  }

  /** Takes steps that lead to another search, and waits for its screen. */
  void anew(Runnable steps) {
    var before = tab.page.querySelector("h1");
    steps.run();
    tab.page.waitForFunction("(heading) => !heading.isConnected", before);
  }

  Locator box() {
    return tab.field("Words and conditions");
  }

  Locator folded(String label) {
    if (!tab.field(label).isVisible()) {
      tab.button("More").click();
    }
    return tab.field(label);
  }

  /** The bodies in the list's rows. */
  Locator rows() {
    return tab.page.locator(".messages summary code");
  }

  Locator total() {
    return tab.page.locator(".total strong");
  }

  /** A field of the side panel, unfolded. */
  Locator panelField(String name) {
    var field =
        tab.page.locator(".field-list details:has(> summary > .name:text-is('" + name + "'))");
    if (field.getAttribute("open") == null) {
      field.locator("summary").click();
    }
    return field;
  }
}
