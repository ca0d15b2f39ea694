package io.amqprelay.http.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.amqprelay.client.concurrent.MemoryBudget;
import io.amqprelay.client.concurrent.MemoryLimiter;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.gateways.Address;
import io.amqprelay.gateways.auth.ApiKeys;
import io.amqprelay.gateways.auth.Right;
import io.amqprelay.message.json.Json;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HttpServerTest {
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final MemoryLimiter MEMORY = new MemoryLimiter(MemoryBudget.HTTP);
  private static final Address ANY = Address.parse("0");
  private static final HttpAccess KEYS = HttpAccess.byKeys(ApiKeys.parse("root,reader:read"));
  private static final Semaphore CHECKS = new Semaphore(0);
  private static final CountDownLatch STOPPED = new CountDownLatch(1);
  private static final List<Route> ROUTES =
      List.of(
          Route.open("/down", call -> Reply.error(503, "down")),
          Route.get("/echo/{text}", Right.READ, call -> text(call.path("text"))),
          Route.open("/endless", HttpServerTest::endless),
          Route.get("/count", Right.READ, HttpServerTest::count),
          Route.post("/size", Right.PUBLISH, call -> text(call.body().length)).keyInBody(),
          Route.post("/json", Right.ADMIN, call -> Reply.json(200, call.json())),
          Route.get("/bug", Right.READ, call -> text(Integer.parseInt(call.query("secret")))),
          Route.get("/half", Right.READ, call -> new Reply(200, Reply.JSON, HttpServerTest::half)));

  private static HttpServer server;

  @BeforeAll
  static void start() throws IOException {
    server = HttpServer.start(ANY, KEYS, MEMORY, ROUTES);
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  private static Reply text(Object value) {
    return Reply.text(200, "text/plain", value.toString());
  }

  private static Reply count(HttpCall call) {
    call.expectOnly("limit");
    return text(call.number("limit", 10, 1, 100));
  }

  private static void half(OutputStream out) throws IOException {
    out.write('[');
    out.flush();
    throw new IOException("CouchDB left");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          GET /count               |        | 401 | send an API key in X-API-Key
          GET /count               | Reader | 401 | not known
          POST /json               | reader | 403 | lacks the right admin
          POST /json               | root   | 400 | not JSON
          GET /count?limit=0       | reader | 400 | limit: must be a whole number from 1 to 100
          GET /count?limit=1e2     | reader | 400 | limit: must be
          GET /count?limit=5%      | reader | 400 | %25
          GET /count?limit=%cafe   | reader | 400 | %25
          GET /count?limit=a%de    | reader | 400 | %25
          GET /echo/name=Jo%       | reader | 400 | %25
          GET /echo/name=%son      | reader | 400 | %25
          GET /echo/name=%cafe     | reader | 400 | %25
          GET /echo/name=%user     | reader | 400 | %25
          GET /echo/name=%007      | reader | 400 | %25
          GET /count?limit=1&text  | reader | 400 | text: is not one of the parameters limit
          GET /count?limit&limit=2 | reader | 400 | given twice
          GET /echo/%zz            | reader | 400 | cannot be read
          GET /nothing             | root   | 404 | no route GET /nothing
          DELETE /count            | root   | 405 | no route DELETE /count
          GET /bug?secret=hunter2  | reader | 500 | its log has the cause
          """)
  void aRefusalIsJsonWithItsCause(String request, String key, int status, String cause)
      throws IOException {
    var answer = raw(request, key == null ? "" : "X-API-Key: " + key + "\r\n");

    assertThat(answer.get(0)).contains(" " + status + " ");
    assertThat(answer).contains("Content-Type: application/json");
    assertThat(Json.MAPPER.readTree(answer.get(answer.size() - 1)).get("error").asText())
        .contains(cause);
  }

  @ParameterizedTest
  @ValueSource(strings = {"a/b", "a+b c", "100%", "a\\.b[any]=(x&y)", "José;1?#", "%2F", "a/../b"})
  void aSegmentMayHoldAnyCharacter(String text) throws Exception {
    var path = "/echo/" + URLEncoder.encode(text, UTF_8).replace("+", "%20");

    assertThat(send(request(server, path).header("X-API-Key", "reader"))).isEqualTo("200 " + text);
  }

  @Test
  void aKeyInTheBodyStandsForTheHeader() throws Exception {
    assertThat(post("{\"data\": {\"key\": \"x\"}, \"key\": \"root\"}")).startsWith("200");
    assertThat(post("{\"data\": {\"key\": \"root\"}}")).startsWith("401");
    assertThat(post("{\"key\": \"reader\"}")).startsWith("403");
    assertThat(post("{\"key\": hunter2}")).startsWith("400").doesNotContain("hunter2");
  }

  @Test
  void anOversizedBodyIsRefusedBeforeAnyOfItIsSent() throws IOException {
    var headers = "X-API-Key: root\r\nContent-Length: ";

    assertThat(raw("POST /size", headers + (RequestBody.MAX_BYTES + 1) + "\r\n").get(0))
        .contains("413");
    assertThat(raw("POST /json", headers + (1 << 20 | 1) + "\r\n").get(0)).contains("413");
  }

  @Test
  void bodiesOfUnknownLengthAreTakenUpToTheLimitAndGiveTheirRoomBack() throws Exception {
    for (int size : new int[] {0, 65_536, 100_000, RequestBody.MAX_BYTES, RequestBody.MAX_BYTES}) {
      assertThat(chunked(size)).isEqualTo("200 " + size);
    }
    assertThat(chunked(RequestBody.MAX_BYTES + 1)).startsWith("413");
  }

  @Test
  void anAnswerThatFailsHalfwayDoesNotLookWhole() {
    assertThatThrownBy(() -> send(request(server, "/half").header("X-API-Key", "root")))
        .isInstanceOf(IOException.class);
  }

  @Test
  void headGivesTheStatusThatGetWould() throws IOException {
    assertThat(raw("HEAD /down", "").get(0)).contains("503");
  }

  @Test
  void headIsRefusedOnARouteThatNeedsAKey() throws IOException {
    assertThat(raw("HEAD /count", "").get(0)).contains("405");
  }

  @Test
  void withoutKeysOnlyTheOpenRoutesExist() throws Exception {
    try (var keyless =
        HttpServer.start(ANY, HttpAccess.byKeys(ApiKeys.parse("")), MEMORY, ROUTES)) {
      assertThat(send(request(keyless, "/count"))).startsWith("404").contains("RELAY_API_KEYS");
      assertThat(send(request(keyless, "/down"))).startsWith("503");
    }
  }

  @Test
  void probesAreAnsweredWhileEveryOtherCallIsStuck() throws Exception {
    var arrived = new CountDownLatch(RequestDispatcher.MAX_CALLS);
    var released = new CountDownLatch(1);
    Route.Handler stuck =
        call -> {
          arrived.countDown();
          released.await();
          return text("");
        };
    var routes = List.of(Route.get("/", Right.READ, stuck), Route.open("/up", call -> text("up")));
    try (var busy = HttpServer.start(ANY, KEYS, MEMORY, routes)) {
      var call = request(busy, "/").header("X-API-Key", "root");
      for (int i = 0; i < RequestDispatcher.MAX_CALLS; i++) {
        var unused = CLIENT.sendAsync(call.build(), BodyHandlers.discarding());
      }
      assertThat(arrived.await(20, TimeUnit.SECONDS)).isTrue();

      assertThat(send(call)).startsWith("503");
      assertThat(send(request(busy, "/up"))).isEqualTo("200 up");
      released.countDown();
    }
  }

  private static String post(String body) throws Exception {
    return send(request(server, "/size").POST(BodyPublishers.ofString(body)));
  }

  private static String chunked(int size) throws Exception {
    var body = BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(new byte[size]));
    return send(request(server, "/size").header("X-API-Key", "root").POST(body));
  }

  private static HttpRequest.Builder request(HttpServer to, String path) {
    return HttpRequest.newBuilder(URI.create("http://" + to.address() + path));
  }

  private static String send(HttpRequest.Builder request) throws Exception {
    var response = CLIENT.send(request.build(), BodyHandlers.ofString());
    return response.statusCode() + " " + response.body();
  }

  /** The answer's lines, for requests that a client library would not send. */
  private static List<String> raw(String line, String headers) throws IOException {
    try (var socket = new Socket(server.address().host(), server.address().port())) {
      var request = line + " HTTP/1.1\r\nHost: relay\r\nConnection: close\r\n" + headers + "\r\n";
      socket.setSoTimeout(10_000);
      socket.getOutputStream().write(request.getBytes(UTF_8));
      return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8))
          .lines()
          .toList();
    }
  }

  private static Reply endless(HttpCall call) {
    LongConsumer progress = call.whileClientWaits();
    try {
      while (true) {
        progress.accept(0);
        CHECKS.release();
        new Sleeper().sleep(Duration.ofMillis(10));
      }
    } finally {
      STOPPED.countDown();
    }
  }

  @Test
  void longWorkStopsOnceItsClientHasLeft() throws Exception {
    try (var socket = new Socket(InetAddress.getLoopbackAddress(), server.address().port())) {
      socket.getOutputStream().write("GET /endless HTTP/1.1\r\nHost: x\r\n\r\n".getBytes(UTF_8));
      assertThat(CHECKS.tryAcquire(30, 30, TimeUnit.SECONDS)).isTrue();
      assertThat(STOPPED.getCount()).isOne();
    }
    assertThat(STOPPED.await(30, TimeUnit.SECONDS)).isTrue();
  }
}
