package io.amqprelay.gateways.lifecycle;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.json.ConfigException;
import io.amqprelay.gateways.GatewayErrors;
import io.amqprelay.gateways.plugin.Gateway;
import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Running;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The gateways that can be named.
 *
 * @param broken why each jar or class that could not be loaded was not, by its name
 */
public record Plugins(Map<String, Gateway> gateways, Map<String, String> broken) {
  private static final Logger log = LoggerFactory.getLogger(Plugins.class);

  /**
   * Loads those of the relay's jar and of the folder's jars, which share one class loader.
   *
   * @throws ConfigException if the folder cannot be read
   */
  public static Plugins load(@Nullable Path folder, Gateway builtIn) {
    Plugins plugins = new Plugins(new TreeMap<>(Map.of(builtIn.name(), builtIn)), new TreeMap<>());
    ClassLoader own = Plugins.class.getClassLoader();
    plugins.find(folder == null ? own : new URLClassLoader(plugins.jars(folder), own));
    plugins.broken.forEach((name, cause) -> log.warn("plugin {}: {}", name, cause));
    return plugins;
  }

  private URL[] jars(Path folder) {
    List<URL> jars = new ArrayList<>();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "*.{jar,JAR}")) {
      for (Path file : files) {
        // A class loader would skip a damaged jar without an error.
        try {
          new JarFile(file.toFile()).close();
          jars.add(file.toUri().toURL());
        } catch (IOException e) {
          broken.put(
              String.valueOf(file.getFileName()), "is not a jar: " + GatewayErrors.reason(e));
        }
      }
    } catch (IOException e) {
      throw new ConfigException("--plugins", folder + " is not a folder that can be read");
    }
    jars.sort(Comparator.comparing(URL::toString));
    return jars.toArray(URL[]::new);
  }

  private void find(ClassLoader loader) {
    var providers = ServiceLoader.load(Gateway.class, loader).stream().iterator();
    while (true) {
      try {
        if (!providers.hasNext()) {
          return;
        }
        add(providers.next());
      } catch (ServiceConfigurationError | LinkageError e) {
        broken.put("#" + (broken.size() + 1), "cannot be loaded: " + GatewayErrors.reason(e));
      }
    }
  }

  private void add(ServiceLoader.Provider<Gateway> provider) {
    String type = provider.type().getName();
    try {
      Named named =
          PluginTimeouts.call("its constructor", () -> new Named(provider.get()), late -> {});
      if (gateways.putIfAbsent(named.name, named) != null) {
        broken.put(type, "another gateway is already called " + named.name);
      }
    } catch (PluginTimeouts.CallFailed e) {
      broken.put(type, GatewayErrors.reason(e));
    }
  }

  /** Holds a gateway's name and {@code leadOnly}, so that reading them runs none of its code. */
  private record Named(String name, boolean leadOnly, Gateway plugin) implements Gateway {
    Named(Gateway plugin) {
      this(plugin.name(), plugin.leadOnly(), plugin);
      if (!name.matches("[a-z0-9-]{1,64}")) {
        throw new IllegalArgumentException("its name must be 1 to 64 of a-z, 0-9 and -");
      }
    }

    @Override
    public Running start(ObjectNode options, Handle relay) throws Exception {
      Thread.currentThread().setContextClassLoader(plugin.getClass().getClassLoader());
      return plugin.start(options, relay);
    }
  }
}
