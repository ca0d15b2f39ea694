package io.amqprelay.message.path;

/** One move of a path, from a value to a value inside it. */
public sealed interface PathStep {
  /** A field of an object. Of repeated keys the last counts, as in CouchDB. */
  record Field(String name) implements PathStep {}

  /** A field of this name at any depth, written {@code ..name}. Only {@code drop} takes it. */
  record FieldAtAnyDepth(String name) implements PathStep {}

  /** An item of a list, counted from 0. */
  record Item(int index) implements PathStep {}

  /** Items that are known only once the whole list has been read. */
  enum Items implements PathStep {
    LAST,
    ANY
  }

  /**
   * Whether a reader must look into this member of an object. Where several members are to be
   * looked into, the last one decides, except for {@link Items#ANY}.
   */
  default boolean enters(String field) {
    return this instanceof Field own && own.name().equals(field);
  }

  /** The same for an item of a list. */
  default boolean enters(int item) {
    return this instanceof Items || (this instanceof Item own && own.index() == item);
  }
}
