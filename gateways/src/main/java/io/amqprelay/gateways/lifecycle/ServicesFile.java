package io.amqprelay.gateways.lifecycle;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.amqprelay.client.connect.Endpoint;
import io.amqprelay.gateways.plugin.Gateway;
import io.amqprelay.message.json.StrictText;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/**
 * The file in which a jar lists its gateways. It is read here, since {@link
 * java.util.ServiceLoader} does not say which jar a wrong entry is in.
 */
final class ServicesFile {
  static final String NAME = "META-INF/services/" + Gateway.class.getName();

  private static final String IN_CLASS_FILES = Gateway.class.getName().replace('.', '/');

  private ServicesFile() {}

  static String jarName(URL services) {
    String container = services.getPath().replace("!/" + NAME, "");
    return Endpoint.decode(container.substring(container.lastIndexOf('/') + 1));
  }

  /** The names of the classes. PowerShell's {@code echo} writes them in UTF-16. */
  static List<String> read(URL services) throws IOException {
    try (InputStream in = services.openStream()) {
      byte[] bytes = in.readAllBytes();
      boolean utf16 = bytes.length > 0 && (bytes[0] & 0xfe) == 0xfe;
      return StrictText.withoutByteOrderMark(new String(bytes, utf16 ? UTF_16 : UTF_8))
          .lines()
          .map(line -> line.replaceFirst("#.*", "").strip())
          .filter(line -> !line.isEmpty())
          .toList();
    }
  }

  /** The classes that the file could list. Only those that mention the interface are loaded. */
  static List<Class<?>> gatewaysIn(JarFile jar, ClassLoader loader) throws IOException {
    List<Class<?>> found = new ArrayList<>();
    for (JarEntry entry : Collections.list(jar.entries())) {
      if (entry.getName().endsWith(".class") && mentionsGateway(jar, entry)) {
        String name = entry.getName().replaceFirst("\\.class$", "").replace('/', '.');
        try {
          Class<?> type = Class.forName(name, false, loader);
          if (Gateway.class.isAssignableFrom(type)
              && !Modifier.isAbstract(type.getModifiers())
              && loader.equals(type.getClassLoader())) {
            found.add(type);
          }
        } catch (ClassNotFoundException | LinkageError e) {
          throw new IOException("it has no " + NAME + ", and " + name + " does not load: " + e, e);
        }
      }
    }
    return found;
  }

  private static boolean mentionsGateway(JarFile jar, JarEntry entry) throws IOException {
    try (InputStream in = jar.getInputStream(entry)) {
      return new String(in.readAllBytes(), ISO_8859_1).contains(IN_CLASS_FILES);
    }
  }
}
