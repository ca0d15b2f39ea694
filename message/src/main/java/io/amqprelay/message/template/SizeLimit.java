package io.amqprelay.message.template;

/** Bounds what a template makes of one message. Bytes are added before they are allocated. */
final class SizeLimit {
  private final String what;
  private final int mebibytes;
  private long total;

  SizeLimit(String what, int mebibytes) {
    this.what = what;
    this.mebibytes = mebibytes;
  }

  void add(long bytes) {
    total += bytes;
    if (total > (long) mebibytes << 20) {
      throw new TemplateLimitException(what + " would be larger than " + mebibytes + " MiB");
    }
  }
}
