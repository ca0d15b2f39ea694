package io.amqprelay.message.protobuf;

import com.google.common.hash.Hashing;
import com.google.protobuf.AnyProto;
import com.google.protobuf.DescriptorProtos;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DurationProto;
import com.google.protobuf.EmptyProto;
import com.google.protobuf.FieldMaskProto;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.StructProto;
import com.google.protobuf.TimestampProto;
import com.google.protobuf.TypeRegistry;
import com.google.protobuf.WrappersProto;
import io.amqprelay.message.json.ConfigException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The message types in a file that {@code protoc --descriptor_set_out} wrote. Immutable. */
public final class DescriptorSet {
  /** It is stored in one document, as base64. */
  public static final int MAX_BYTES = 4 << 20;

  /** These come with the library, so a set that was made without its imports may still use them. */
  private static final List<FileDescriptor> WELL_KNOWN =
      List.of(
          AnyProto.getDescriptor(),
          DurationProto.getDescriptor(),
          EmptyProto.getDescriptor(),
          FieldMaskProto.getDescriptor(),
          StructProto.getDescriptor(),
          TimestampProto.getDescriptor(),
          WrappersProto.getDescriptor(),
          DescriptorProtos.getDescriptor());

  /** Finds a set that was uploaded. */
  public interface Source {
    Source NONE = sha256 -> null;

    /** Null if there is no set with this hash. */
    @Nullable DescriptorSet find(String sha256);
  }

  private final Map<String, FileDescriptorProto> given = new LinkedHashMap<>();
  private final Map<String, FileDescriptor> built = new HashMap<>();
  private final Map<String, List<Descriptor>> byShortName = new HashMap<>();
  private final TypeRegistry types;

  /**
   * Reads the file's bytes.
   *
   * @throws ConfigException starting with {@code key}, if they are no whole descriptor set
   */
  public DescriptorSet(byte[] file, String key) {
    String remedy = "; make it with protoc --include_imports --descriptor_set_out=FILE";
    TypeRegistry.Builder registry = TypeRegistry.newBuilder();
    try {
      FileDescriptorSet.parseFrom(file).getFileList().forEach(it -> given.put(it.getName(), it));
      for (String name : List.copyOf(given.keySet())) {
        List<Descriptor> messages = build(name).getMessageTypes();
        registry.add(messages);
        messages.forEach(
            it -> byShortName.computeIfAbsent(it.getName(), absent -> new ArrayList<>()).add(it));
      }
    } catch (InvalidProtocolBufferException e) {
      throw new ConfigException(key, "is no descriptor set" + remedy);
    } catch (IOException | DescriptorValidationException e) {
      throw new ConfigException(key, e.getMessage() + remedy);
    }
    if (byShortName.isEmpty()) {
      throw new ConfigException(key, "describes no message" + remedy);
    }
    types = registry.build();
  }

  private FileDescriptor build(String name) throws IOException, DescriptorValidationException {
    FileDescriptor file = built.get(name);
    if (file != null) {
      return file;
    }
    // Removed, so that files which import each other end as a missing import.
    FileDescriptorProto proto = given.remove(name);
    if (proto == null) {
      return WELL_KNOWN.stream()
          .filter(it -> it.getName().equals(name))
          .findFirst()
          .orElseThrow(() -> new IOException("lacks the imported file " + name));
    }
    List<FileDescriptor> imports = new ArrayList<>();
    for (String imported : proto.getDependencyList()) {
      imports.add(build(imported));
    }
    file = FileDescriptor.buildFrom(proto, imports.toArray(FileDescriptor[]::new));
    built.put(name, file);
    return file;
  }

  /** The hash by which a listener's command names a file's content. */
  public static String sha256(byte[] file) {
    return Hashing.sha256().hashBytes(file).toString();
  }

  /** A type by its full name or its URL, or by a short name that no other has; else null. */
  @Nullable Descriptor find(String name) {
    String bare = name.strip().replaceFirst("^(?:.*/|\\.)", "");
    Descriptor type = types.find(bare);
    List<Descriptor> named = byShortName.getOrDefault(bare, List.of());
    return type == null && named.size() == 1 ? named.get(0) : type;
  }

  TypeRegistry types() {
    return types;
  }
}
