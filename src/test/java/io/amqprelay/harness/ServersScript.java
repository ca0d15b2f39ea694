package io.amqprelay.harness;

import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** {@code bin/servers} with a folder of its own. Closing removes its servers and their data. */
final class ServersScript implements AutoCloseable {
  private final TempFolder state = TempFolder.create();
  private final Map<String, String> env;

  ServersScript(Map<String, String> settings) {
    env = new HashMap<>(settings);
    env.put("SERVERS_DIR", state.path().toString());
  }

  Result run(String name, List<String> args) {
    var command = new ArrayList<>(List.of(Checkout.root().resolve("bin/servers").toString(), name));
    command.addAll(args);
    return Program.run(command, env);
  }

  @Override
  public void close() {
    if (Files.exists(state.path())) {
      run("wipe", List.of()).ok();
      state.close();
    }
  }
}
