package io.amqprelay.harness;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/** The conflicting revisions of one document in a replicated database. */
public record Branches(PlainCouchClient couch, String db, String id) {
  /** The winning revision, with the history that {@link #write} needs. */
  public ObjectNode winner() {
    return (ObjectNode) couch.get(path() + "?revs=true&r=3");
  }

  /** The last revision of each branch that is not deleted. */
  public List<JsonNode> live() {
    return couch
        .get(path() + "?open_revs=all&r=3")
        .valueStream()
        .map(row -> row.path("ok"))
        .filter(leaf -> leaf.isObject() && !leaf.has("_deleted"))
        .toList();
  }

  /** Stores what so many edits of a revision through a node that was cut off would leave behind. */
  public void write(ObjectNode document, int edits) {
    var history = document.withObjectProperty("_revisions");
    for (int n = 0; n < edits; n++) {
      history.withArrayProperty("ids").insert(0, "%032x".formatted(n + 1));
    }
    history.put("start", history.path("start").asInt() + edits);
    document.put("_rev", history.get("start") + "-" + history.at("/ids/0").asText());
    couch.put(path() + "?new_edits=false&w=3", document);
  }

  private String path() {
    return PlainCouchClient.escape(db) + "/" + PlainCouchClient.escape(id);
  }
}
