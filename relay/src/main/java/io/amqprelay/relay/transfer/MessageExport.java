package io.amqprelay.relay.transfer;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.client.connect.ServerException;
import io.amqprelay.message.document.StoredBody;
import io.amqprelay.message.json.Json;
import io.amqprelay.store.DeadLetterStates;
import io.amqprelay.store.StoredMessage;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Writes messages as NDJSON: each document without its {@code _rev}, and with its attachments in
 * base64, as CouchDB takes them. A dead letter's last change of state is in {@code _state}. No
 * attachment is held in memory.
 */
public final class MessageExport {
  static final String STATE = "_state";

  private final DeadLetterStates states;
  private boolean statesAreRead;
  private final SelectionPass pass;
  private final OutputStream out;

  public MessageExport(SelectionPass pass, DeadLetterStates states, OutputStream out) {
    this.states = states;
    this.pass = pass;
    this.out = out;
  }

  /** Runs {@code written} after each message, and flushes at the end. */
  public void run(Runnable written) {
    pass.forEachWhile(
        message -> {
          if (write(message)) {
            written.run();
          }
          return true;
        });
    try {
      out.flush();
    } catch (IOException e) {
      throw outputFailure(e);
    }
  }

  /** Returns false for a message that was deleted since its page was read. */
  private boolean write(StoredMessage message) {
    try {
      if (message.document().path("_attachments").isEmpty()) {
        out.write(fields(message));
      } else if (message.hasLostAttachments()) {
        return false;
      } else {
        writeWithAttachments(message);
      }
      out.write('\n');
      return true;
    } catch (IOException e) {
      throw outputFailure(e);
    }
  }

  private byte[] fields(StoredMessage message) {
    ObjectNode copy = Json.object().setAll((ObjectNode) message.document());
    if (message.failureGroup() != null) {
      if (!statesAreRead) {
        states.refresh();
        statesAreRead = true;
      }
      Optional.ofNullable(states.lastChange(message))
          .ifPresent(change -> copy.set(STATE, change.toJson()));
    }
    StoredBody.keepSignOfEdit(copy);
    return Json.bytes(copy.without(List.of("_rev", "_attachments")));
  }

  private void writeWithAttachments(StoredMessage stored) throws IOException {
    byte[] fields = fields(stored);
    out.write(fields, 0, fields.length - 1);
    text(",\"_attachments\":{");
    String comma = "";
    for (Map.Entry<String, JsonNode> each : stored.document().path("_attachments").properties()) {
      text(comma + Json.object().textNode(each.getKey()) + ":{\"data\":\"");
      try (OutputStream base64 = Base64.getEncoder().wrap(new AttachmentOutput())) {
        stored.attachment(each.getKey()).writeTo(base64);
      }
      text("\"}");
      comma = ",";
    }
    text("}}");
  }

  private void text(String json) throws IOException {
    out.write(json.getBytes(StandardCharsets.UTF_8));
  }

  private static ServerException outputFailure(IOException e) {
    return new ServerException("cannot write the output: " + e.getMessage(), e);
  }

  /** Leaves the output open, and keeps its failure from being reported as CouchDB's. */
  private final class AttachmentOutput extends FilterOutputStream {
    AttachmentOutput() {
      super(MessageExport.this.out);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
      try {
        this.out.write(bytes, offset, length);
      } catch (IOException e) {
        throw outputFailure(e);
      }
    }

    @Override
    public void close() {}
  }
}
