package io.amqprelay.config.template;

/** How much more a template may make of one message. It is spent before the memory is. */
final class Allowance {
  private final String what;
  private final int mebibytes;
  private long spent;

  Allowance(String what, int mebibytes) {
    this.what = what;
    this.mebibytes = mebibytes;
  }

  void spend(long bytes) {
    spent += bytes;
    if (spent > (long) mebibytes << 20) {
      throw new TooLarge(what + " would be larger than " + mebibytes + " MiB");
    }
  }
}
