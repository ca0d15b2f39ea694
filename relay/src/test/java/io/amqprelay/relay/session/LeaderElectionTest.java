package io.amqprelay.relay.session;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.amqprelay.client.concurrent.Deadline;
import io.amqprelay.client.concurrent.ManualClock;
import io.amqprelay.client.concurrent.Sleeper;
import io.amqprelay.client.connect.ServerException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** The election runs on the test's thread, and time passes only while the election sleeps. */
class LeaderElectionTest {
  /** What happens, or is checked, at each millisecond since the start. */
  private final TreeMap<Long, Runnable> script = new TreeMap<>();

  /** The milliseconds at which the relay started or stopped leading. */
  private final List<Long> changes = new ArrayList<>();

  private final ManualClock clock =
      new ManualClock(Instant.EPOCH) {
        @Override
        public void sleep(Sleeper sleeper, Duration limit) {
          long end = millis() + limit.toMillis();
          while (!script.isEmpty() && script.firstKey() <= end) {
            advance(ofMillis(script.firstKey() - millis()));
            script.pollFirstEntry().getValue().run();
          }
          advance(ofMillis(end - millis()));
        }
      };

  private final ScriptedLock lock = new ScriptedLock();
  private final LeaderElection election =
      new LeaderElection(onClose -> lock, clock, () -> changes.add(millis()));

  @Test
  void aLoneRelayLeadsAtOnceAndGoesOnLeading() {
    at(60_000, this::assertLeads);

    run();

    assertThat(changes).first().isEqualTo(0L);
    assertThat(changes).hasSize(2);
    assertThat(election.isLeader()).isFalse();
  }

  @Test
  void aLeaderThatPulsesIsFollowed() {
    lock.othersPulseUntil(60_000);
    at(1, this::assertFollows);
    at(60_000, this::assertFollows);

    run();

    assertThat(lock.acquisitions).isEmpty();
  }

  @Test
  void theLockIsTakenAfterFiveSecondsOfSilence() {
    lock.othersPulseUntil(10_000);
    at(14_900, this::assertFollows);
    at(15_100, this::assertLeads);

    run();

    assertThat(lock.acquisitions).containsExactly(15_000L);
  }

  @Test
  void aSuccessorOutwaitsTheLeaseOfALeaderThatMayStillBeConnected() {
    lock.othersPulseUntil(0);
    lock.earlierLeadersGone = false;
    at(12_900, () -> assertNoLeader("takes over once the last one must have stopped"));
    at(14_100, this::assertLeads);

    run();

    assertThat(lock.acquisitions).containsExactly(5_000L);
    assertThat(changes.get(0)).isBetween(13_000L, 14_000L);
  }

  @Test
  void theHandoverEndsOnceTheLastLeaderHasDisconnected() {
    lock.earlierLeadersGone = false;
    at(2_000, () -> lock.earlierLeadersGone = true);
    at(3_100, this::assertLeads);

    run();

    assertThat(changes.get(0)).isBetween(2_000L, 3_000L);
  }

  @Test
  void theLeaseEndsSixSecondsAfterTheLastConfirmedPulse() {
    at(10_500, () -> lock.confirms = false);
    at(15_900, this::assertLeads);
    at(16_000, () -> assertNoLeader("has not confirmed this one's lock for 6 s"));
    at(16_010, () -> assertThat(lock.closes).isOne());

    run();

    assertThat(changes).containsExactly(0L, 16_000L);
  }

  @Test
  void aLeaderThatWasPausedPastItsLeaseDoesNotRenewIt() {
    at(1_500, () -> lock.nextPulseTakes = ofSeconds(7));
    at(9_010, () -> assertNoLeader("has lost the lock"));

    run();

    assertThat(changes).containsExactly(0L, 9_000L);
  }

  @Test
  void aLeaderThatLosesTheLockStopsAtItsNextPulseAndFollowsItsSuccessor() {
    at(
        2_500,
        () -> {
          lock.lost = true;
          lock.othersPulseUntil(60_000);
        });
    at(3_010, () -> assertNoLeader("has lost the lock"));
    at(3_020, () -> assertThat(election.wasReplaced()).isFalse());
    at(5_000, this::assertFollows);

    run();

    assertThat(changes).containsExactly(0L, 3_000L);
    assertThat(election.wasReplaced()).isTrue();
  }

  @Test
  void aLeaderStopsAsSoonAsItsConnectionCloses() {
    at(2_500, () -> lock.connected = false);
    at(2_501, () -> assertThat(election.isLeader()).isFalse());

    run();
  }

  @Test
  void aRefusedLockIsTheReasonForNoLeaderUntilItCanBeHad() {
    lock.refused = true;
    at(20_000, () -> assertNoLeader("refused"));
    at(20_001, () -> lock.refused = false);
    at(23_100, this::assertLeads);

    run();
  }

  private long millis() {
    return clock.nanos() / 1_000_000;
  }

  private void at(long millis, Runnable event) {
    script.put(millis, event);
  }

  private void run() {
    at(script.lastKey() + 1, election::close);
    election.run();
  }

  private void assertLeads() {
    assertThat(election.isLeader()).as("leads at %d ms", millis()).isTrue();
    assertThat(election.noLeader()).isNull();
  }

  private void assertFollows() {
    assertThat(election.isLeader()).as("leads at %d ms", millis()).isFalse();
    assertThat(election.noLeader()).isNull();
  }

  private void assertNoLeader(String reason) {
    assertThat(election.isLeader()).as("leads at %d ms", millis()).isFalse();
    assertThat(election.noLeader()).contains(reason);
  }

  private final class ScriptedLock implements LeaderLock {
    final List<Long> acquisitions = new ArrayList<>();
    boolean earlierLeadersGone = true;
    boolean confirms = true;
    boolean connected = true;
    boolean refused;
    boolean lost;
    Duration nextPulseTakes = Duration.ZERO;
    int closes;
    private long othersLastPulse = -1;

    /** Another relay holds the lock, and pulses each second. Its consumers stay afterwards. */
    void othersPulseUntil(long millis) {
      othersLastPulse = millis;
    }

    @Override
    public void declare() {
      if (refused) {
        throw new ServerException("refused");
      }
    }

    @Override
    public int consumers() {
      return othersLastPulse < 0 ? 0 : 1 + (int) (Math.min(millis(), othersLastPulse) / 1_000 % 2);
    }

    @Override
    public boolean tryAcquire(int silent) {
      return acquisitions.add(millis());
    }

    @Override
    public boolean pulse() {
      clock.advance(nextPulseTakes);
      nextPulseTakes = Duration.ZERO;
      return confirms;
    }

    @Override
    public boolean renew(Deadline silent) {
      return pulse();
    }

    @Override
    public boolean isLost() {
      return lost;
    }

    @Override
    public boolean earlierLeadersAreGone() {
      return earlierLeadersGone;
    }

    @Override
    public void announce() {}

    @Override
    public boolean isConnected() {
      return connected;
    }

    @Override
    public void close() {
      closes++;
    }
  }
}
