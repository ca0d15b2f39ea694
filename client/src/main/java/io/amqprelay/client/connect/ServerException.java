package io.amqprelay.client.connect;

import java.net.UnknownHostException;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertPathValidatorException;
import java.security.cert.CertificateException;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;

/** A server refused, or could not be reached. The message is one line, for the user. */
public class ServerException extends RuntimeException {
  public ServerException(String message) {
    super(message);
  }

  public ServerException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /**
   * Why a connection failed. One fault surfaces as different exceptions, depending on its moment.
   * All get one wording, so that the fault is logged once.
   */
  public static String unreachable(String server, Throwable failure) {
    Throwable root = failure;
    while (root.getCause() != null) {
      root = root.getCause();
    }
    if (root instanceof CertPathBuilderException || root instanceof CertPathValidatorException) {
      return server + " has a certificate that is not trusted; name its authority with --ca-file";
    }
    if (root instanceof CertificateException || root instanceof SSLPeerUnverifiedException) {
      return server + " has a wrong certificate: " + root.getMessage();
    }
    if (root instanceof SSLException) {
      return server + " fails at TLS (" + root.getMessage() + "); check the URL's scheme and port";
    }
    if (root instanceof UnknownHostException) {
      return server + " has an unknown host name; check the URL";
    }
    return server + " cannot be reached or does not answer; check the URL, and that it runs";
  }
}
