package io.amqprelay.commands.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.config.ListenSpec;
import io.amqprelay.message.protobuf.DescriptorSet;
import io.amqprelay.message.protobuf.ProtobufSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The Protobuf descriptor sets that the specs of one file name, read from beside that file. */
final class DescriptorFiles implements DescriptorSet.Source {
  private final Path folder;
  private final Map<String, byte[]> files = new HashMap<>();
  private final Map<String, DescriptorSet> sets = new HashMap<>();

  /** For specs from the standard input, {@code -}, the names start at the working directory. */
  DescriptorFiles(String specFile) {
    folder = Path.of(specFile).resolveSibling("");
  }

  /**
   * The spec with the hash of its descriptor file. One that has a hash already, as in the output of
   * {@code list}, stays as it is where there is no such file.
   *
   * @throws ConfigException if the file cannot be read, or does not fit the spec
   */
  ListenSpec read(ListenSpec spec) {
    ProtobufSpec named = spec.command().protobuf();
    if (named == null
        || (named.sha256() != null && !Files.exists(folder.resolve(named.descriptors())))) {
      return spec;
    }
    String key = "command.protobuf.descriptors";
    byte[] file =
        InputFile.read(
            folder.resolve(named.descriptors()).toString(), key, DescriptorSet.MAX_BYTES);
    String sha256 = DescriptorSet.sha256(file);
    files.put(sha256, file);
    sets.computeIfAbsent(sha256, absent -> new DescriptorSet(file, key));
    ProtobufSpec hashed = new ProtobufSpec(named.descriptors(), sha256, named.type());
    hashed.check(this);
    ObjectNode json = spec.toJson();
    json.withObjectProperty("command").set("protobuf", hashed.toJson());
    return ListenSpec.read(json, "");
  }

  /** Stores the files that were read in the config database. With none, it asks no server. */
  void upload(ServerOptions servers) {
    files.values().forEach(file -> servers.installation().descriptors().upload(file));
  }

  @Override
  public @Nullable DescriptorSet find(String sha256) {
    return sets.get(sha256);
  }
}
