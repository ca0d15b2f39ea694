package io.amqprelay.http.api;

import io.amqprelay.client.concurrent.MemoryBudget;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that wait for the clients of all live streams. An array that waits for several counts
 * once. When they fill their memory, the client that has been behind for longest is cut, so nothing
 * ever waits for room. Thread-safe.
 */
final class EventQueues {
  private static final long MAX_BYTES = MemoryBudget.HTTP_STREAM_EVENTS.maxBytes();

  /** Arrays are copied together into writes of this size. A longer one is written in place. */
  private static final int COPY_BYTES = 16 << 10;

  /** The JDK copies what is written to direct memory, and each thread keeps that. */
  private static final int WRITE_BYTES = 64 << 10;

  private static final int REFERENCE_BYTES = 8;
  private static final int ENTRY_BYTES = 32;

  /** How many places in queues hold each array. */
  private final IdentityHashMap<byte[], Integer> holders = new IdentityHashMap<>();

  /** In the order in which they stopped being empty. */
  private final Set<Queue> behind = new LinkedHashSet<>();

  private long used;

  /** {@code cut} runs, under no lock, if the queue is closed for lack of memory. */
  Queue newQueue(Runnable cut) {
    return new Queue(cut);
  }

  synchronized long usedBytes() {
    return used;
  }

  private void hold(byte[] array) {
    used += REFERENCE_BYTES + (holders.merge(array, 1, Integer::sum) == 1 ? cost(array) : 0);
  }

  private void release(byte[] array) {
    Integer left = holders.computeIfPresent(array, (unused, n) -> n == 1 ? null : n - 1);
    used -= REFERENCE_BYTES + (left == null ? cost(array) : 0);
  }

  /** However large one message is, it alone gets no client cut. */
  private static long cost(byte[] array) {
    return ENTRY_BYTES + Math.min(array.length, MAX_BYTES / 2);
  }

  /** One client's bytes. */
  final class Queue {
    private final Runnable cut;
    private Deque<byte[]> arrays = new ArrayDeque<>(0);

    /** How much of the first array is handed out. It stays until that has been written. */
    private int offset;

    private boolean closed;

    private Queue(Runnable cut) {
      this.cut = cut;
    }

    void add(List<byte[]> more) {
      List<Queue> slowest = new ArrayList<>();
      synchronized (EventQueues.this) {
        while (used >= MAX_BYTES) {
          Queue queue = behind.iterator().next();
          queue.close();
          slowest.add(queue);
        }
        if (!closed) {
          more.forEach(EventQueues.this::hold);
          arrays.addAll(more);
          behind.add(this);
        }
      }
      slowest.forEach(queue -> queue.cut.run());
    }

    /** The bytes after those that the last call gave, which must be written by now. */
    @Nullable ByteBuffer next() {
      synchronized (EventQueues.this) {
        if (!arrays.isEmpty() && offset == arrays.getFirst().length) {
          release(arrays.removeFirst());
          offset = 0;
        }
        if (arrays.isEmpty()) {
          clear();
          return null;
        }
        if (offset == 0) {
          joinFirstArrays();
        }
        byte[] first = arrays.getFirst();
        ByteBuffer bytes =
            ByteBuffer.wrap(first, offset, Math.min(WRITE_BYTES, first.length - offset));
        offset += bytes.remaining();
        return bytes;
      }
    }

    private void joinFirstArrays() {
      int size = 0;
      int count = 0;
      for (byte[] array : arrays) {
        if (size + array.length > COPY_BYTES) {
          break;
        }
        size += array.length;
        count++;
      }
      if (count > 1) {
        ByteBuffer joined = ByteBuffer.allocate(size);
        for (int i = 0; i < count; i++) {
          joined.put(arrays.getFirst());
          release(arrays.removeFirst());
        }
        hold(joined.array());
        arrays.addFirst(joined.array());
      }
    }

    boolean isEmpty() {
      synchronized (EventQueues.this) {
        return arrays.isEmpty();
      }
    }

    /** Drops what waits, and whatever is added later. */
    void close() {
      synchronized (EventQueues.this) {
        closed = true;
        clear();
      }
    }

    /** A deque never shrinks, so it is replaced. */
    private void clear() {
      if (behind.remove(this)) {
        arrays.forEach(EventQueues.this::release);
        arrays = new ArrayDeque<>(0);
      }
    }
  }
}
