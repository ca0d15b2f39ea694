package io.amqprelay.relay.amqp;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.AuthenticationFailureException;
import com.rabbitmq.client.ChannelContinuationTimeoutException;
import com.rabbitmq.client.ShutdownSignalException;
import io.amqprelay.client.connect.ServerException;

/** The broker refused, or the connection to it is gone. */
public final class BrokerException extends ServerException {
  private final int code;
  private final String reply;

  private BrokerException(int code, String reply, String message, Throwable cause) {
    super(message, cause);
    this.code = code;
    this.reply = reply;
  }

  static BrokerException of(String broker, Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof AuthenticationFailureException) {
        String message = broker + " refused the login; check the user and password";
        return new BrokerException(AMQP.ACCESS_REFUSED, "", message, failure);
      }
      if (cause instanceof ShutdownSignalException signal && !signal.isInitiatedByApplication()) {
        if (signal.getReason() instanceof AMQP.Channel.Close close) {
          return refusal(broker, close.getReplyCode(), close.getReplyText(), failure);
        }
        if (signal.getReason() instanceof AMQP.Connection.Close close) {
          return refusal(broker, close.getReplyCode(), close.getReplyText(), failure);
        }
      }
    }
    return new BrokerException(0, "", unreachable(broker, failure), failure);
  }

  private static BrokerException refusal(String broker, int code, String reply, Throwable cause) {
    return new BrokerException(code, reply, broker + " answered " + reply, cause);
  }

  /** AMQP's reply code; 0 if the broker gave none. */
  public int code() {
    return code;
  }

  /** Whether the connection failed, as opposed to one call being refused or left unanswered. */
  public boolean isConnectionFailure() {
    return code == 0 && !(getCause() instanceof ChannelContinuationTimeoutException);
  }

  /** Whether the broker called this argument of a declaration "invalid" or "inequivalent". */
  public boolean refusesArgument(String reason, String argument) {
    return code == AMQP.PRECONDITION_FAILED && reply.contains(reason + " arg '" + argument + "'");
  }

  /** Whether the queue or exchange does not exist. One whose node is down gets a 404 as well. */
  public boolean isMissing() {
    return code == AMQP.NOT_FOUND && reply.startsWith("NOT_FOUND - no ");
  }
}
