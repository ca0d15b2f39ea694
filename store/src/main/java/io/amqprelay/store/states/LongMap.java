package io.amqprelay.store.states;

/** A map from hashes to positive numbers, in 16 bytes for each slot. Not thread-safe. */
final class LongMap {
  /** Each key is followed by its value, which is 0 in a free slot. */
  private long[] slots = new long[32];

  private int size;

  /** 0 if the key is not there. */
  long get(long key) {
    return slots[slotOf(key) + 1];
  }

  void put(long key, long value) {
    int slot = slotOf(key);
    size += slots[slot + 1] == 0 ? 1 : 0;
    slots[slot] = key;
    slots[slot + 1] = value;
    if (size > slots.length / 8 * 3) {
      long[] old = slots;
      slots = new long[2 * old.length];
      size = 0;
      for (int i = 0; i < old.length; i += 2) {
        if (old[i + 1] != 0) {
          put(old[i], old[i + 1]);
        }
      }
    }
  }

  private int slotOf(long key) {
    int mask = slots.length - 2;
    int slot = (int) key & mask;
    while (slots[slot + 1] != 0 && slots[slot] != key) {
      slot = (slot + 2) & mask;
    }
    return slot;
  }
}
