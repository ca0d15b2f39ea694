package io.amqprelay.store.read;

import io.amqprelay.client.connect.ServerException;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds the commonest of any number of hashes in bounded memory, through temporary files. They hold
 * nothing of a message but hashes. Not thread-safe.
 */
final class HashCounts implements AutoCloseable {
  private static final int FILES = 64;

  /** The most hashes that are counted in memory at once. */
  private static final int AT_ONCE = 200_000;

  private final List<FileChannel> files = new ArrayList<>();
  private final List<DataOutputStream> outputs = new ArrayList<>();

  void add(long hash) {
    try {
      while (files.size() < FILES) {
        FileChannel file =
            FileChannel.open(
                Files.createTempFile("amqp-relay-count", null),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
        files.add(file);
        outputs.add(new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file))));
      }
      outputs.get((int) (hash & (FILES - 1))).writeLong(hash);
    } catch (IOException e) {
      throw failure(e);
    }
  }

  Set<Long> largest(int limit) {
    PriorityQueue<Map.Entry<Long, Long>> largest =
        new PriorityQueue<>(Map.Entry.comparingByValue());
    try {
      for (int i = 0; i < files.size(); i++) {
        outputs.get(i).flush();
        long hashes = files.get(i).size() / Long.BYTES;
        int passes = (int) (hashes / AT_ONCE) + 1;
        for (int pass = 0; pass < passes; pass++) {
          Map<Long, Long> counts = new HashMap<>();
          DataInputStream in =
              new DataInputStream(
                  new BufferedInputStream(Channels.newInputStream(files.get(i).position(0))));
          for (long read = 0; read < hashes; read++) {
            long hash = in.readLong();
            if (Math.floorMod(hash >> Integer.SIZE, passes) == pass) {
              counts.merge(hash, 1L, Long::sum);
            }
          }
          counts.forEach(
              (hash, count) -> {
                largest.add(Map.entry(hash, count));
                if (largest.size() > limit) {
                  largest.remove();
                }
              });
        }
      }
    } catch (IOException e) {
      throw failure(e);
    }
    return largest.stream().map(Map.Entry::getKey).collect(Collectors.toSet());
  }

  private static ServerException failure(IOException cause) {
    return new ServerException(
        "a count of so many different values needs room in the folder for temporary files: "
            + cause.getMessage(),
        cause);
  }

  @Override
  public void close() {
    try {
      for (FileChannel file : files) {
        file.close();
      }
    } catch (IOException e) {
      throw failure(e);
    }
  }
}
