package io.amqprelay.http.page;

import com.google.common.io.Resources;
import io.amqprelay.http.server.HttpError;
import io.amqprelay.http.server.Reply;
import io.amqprelay.http.server.Route;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** The web page's files. They hold no data, so they need no key. */
public final class WebPage {
  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html;charset=utf-8",
          "css", "text/css;charset=utf-8",
          "js", "text/javascript;charset=utf-8",
          "svg", "image/svg+xml");

  /** The chart library's files, by their names beside the page's own. The pom has its version. */
  private static final Map<String, String> UPLOT =
      Map.of("uplot.js", "uPlot.esm.js", "uplot.css", "uPlot.min.css");

  private static final String UPLOT_FOLDER = "/META-INF/resources/webjars/uplot/1.6.30/dist/";

  private WebPage() {}

  public static List<Route> routes() {
    return List.of(
        Route.open("/", call -> file("index.html")),
        Route.open("/page/{file}", call -> file(call.path("file"))));
  }

  private static Reply file(String name) throws IOException {
    String type = TYPES.get(name.substring(name.indexOf('.') + 1));
    if (type == null || !name.matches("[a-z-]+\\.[a-z]+")) {
      throw new HttpError(404, "there is no file " + name);
    }
    String ofUplot = UPLOT.get(name);
    return Reply.bytes(
        200,
        type,
        ofUplot == null
            ? Reply.resource("page/" + name)
            : Resources.toByteArray(Resources.getResource(WebPage.class, UPLOT_FOLDER + ofUplot)));
  }
}
