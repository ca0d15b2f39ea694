package io.amqprelay.ledger;

import io.amqprelay.harness.Program;
import io.amqprelay.harness.Site;

/** What the ledger tests: the relay, or a faulty consumer that it must catch. */
interface ConsumerUnderTest {
  /** The built jar, as {@code bin/amqp-relay} runs it. */
  ConsumerUnderTest RELAY =
      (site, amqpUrl, couchUrl) -> {
        Program relay =
            site.launchRelay(
                site.cli()
                    .throughLauncher()
                    .withEnv("AMQP_URL", amqpUrl)
                    .withEnv("COUCHDB_URL", couchUrl));
        return new Running(relay::kill, () -> relay.terminate().ok());
      };

  /** Each waits for the end. */
  record Running(Runnable kill, Runnable stop) {}

  /** Starts storing the queues that the site's config document lists. */
  Running start(Site site, String amqpUrl, String couchUrl);
}
