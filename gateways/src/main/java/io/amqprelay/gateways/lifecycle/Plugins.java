package io.amqprelay.gateways.lifecycle;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.gateways.GatewayErrors;
import io.amqprelay.gateways.plugin.Gateway;
import io.amqprelay.gateways.plugin.Handle;
import io.amqprelay.gateways.plugin.Running;
import io.amqprelay.message.json.ConfigException;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The gateways that can be named.
 *
 * @param broken what could not be loaded from each jar, and why, by its file name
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
    Map<Path, URL> jars = folder == null ? Map.of() : plugins.jars(folder);
    ClassLoader loader =
        folder == null ? own : new URLClassLoader(jars.values().toArray(URL[]::new), own);
    plugins.find(loader);
    jars.keySet().forEach(jar -> plugins.checkServicesFile(jar, loader));
    plugins.broken.forEach((name, cause) -> log.warn("plugin {}: {}", name, cause));
    return plugins;
  }

  private Map<Path, URL> jars(Path folder) {
    Map<Path, URL> jars = new TreeMap<>();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "*.{jar,JAR}")) {
      for (Path file : files) {
        // A class loader would skip a damaged jar without an error.
        try {
          new JarFile(file.toFile()).close();
          jars.put(file, file.toUri().toURL());
        } catch (IOException e) {
          broken.put(
              String.valueOf(file.getFileName()), "is not a jar: " + GatewayErrors.reason(e));
        }
      }
    } catch (IOException e) {
      throw new ConfigException("--plugins", folder + " is not a folder that can be read");
    }
    return jars;
  }

  private void find(ClassLoader loader) {
    Set<String> seen = new HashSet<>();
    for (URL services : loader.resources(ServicesFile.NAME).toList()) {
      String jar = ServicesFile.jarName(services);
      try {
        List<String> types = ServicesFile.read(services);
        if (types.isEmpty()) {
          fail(jar, "its " + ServicesFile.NAME + " names no class");
        }
        types.stream().filter(seen::add).forEach(type -> add(jar, type, loader));
      } catch (IOException e) {
        fail(jar, "its services file cannot be read: " + GatewayErrors.reason(e));
      }
    }
  }

  private void add(String jar, String name, ClassLoader loader) {
    String entry = "its services file names " + name;
    try {
      Constructor<? extends Gateway> constructor =
          Class.forName(name, false, loader).asSubclass(Gateway.class).getConstructor();
      Named named = PluginTimeouts.call("its constructor", () -> create(constructor), late -> {});
      if (gateways.putIfAbsent(named.name, named) != null) {
        fail(jar, name + ": another gateway is already called " + named.name);
      }
    } catch (ClassNotFoundException e) {
      fail(jar, entry + ", and there is no such class; write the full name, with its package");
    } catch (ClassCastException e) {
      fail(jar, entry + ", which does not implement Gateway");
    } catch (NoSuchMethodException e) {
      fail(jar, entry + ", which has no public constructor without parameters");
    } catch (PluginTimeouts.CallFailed | LinkageError e) {
      fail(jar, name + ": " + GatewayErrors.reason(e));
    }
  }

  private static Named create(Constructor<? extends Gateway> constructor) throws Exception {
    try {
      return new Named(constructor.newInstance());
    } catch (InvocationTargetException e) {
      throw new ExecutionException(e.getCause());
    }
  }

  /** A jar without the file is a library, unless it holds a gateway that nothing has loaded. */
  private void checkServicesFile(Path file, ClassLoader loader) {
    String name = String.valueOf(file.getFileName());
    try (JarFile jar = new JarFile(file.toFile())) {
      if (jar.getEntry(ServicesFile.NAME) != null) {
        return;
      }
      List<String> unlisted =
          ServicesFile.gatewaysIn(jar, loader).stream()
              .filter(type -> !isInUse(type))
              .map(Class::getName)
              .toList();
      if (unlisted.isEmpty()) {
        log.info("plugin {}: it has no {}, so it is taken for a library", name, ServicesFile.NAME);
      } else {
        fail(
            name,
            "has no " + ServicesFile.NAME + "; add that file, with the line " + unlisted.get(0));
      }
    } catch (IOException e) {
      fail(name, "cannot be used: " + GatewayErrors.reason(e));
    }
  }

  private boolean isInUse(Class<?> type) {
    return gateways.values().stream()
        .anyMatch(gateway -> gateway instanceof Named named && type.isInstance(named.plugin));
  }

  private void fail(String jar, String cause) {
    broken.merge(jar, GatewayErrors.oneLine(cause), (first, next) -> first + "; " + next);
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
