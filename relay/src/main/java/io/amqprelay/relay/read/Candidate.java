package io.amqprelay.relay.read;

/**
 * A place where a selected message may be. Only its document can tell.
 *
 * @param possible false where the index shows that it is not selected; it still moves the cursor
 */
record Candidate(Cursor position, boolean possible, IndexedDatabase database) {}
