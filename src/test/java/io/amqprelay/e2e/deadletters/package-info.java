/** Dead letters from their failure to their retry, and the history of who did what. */
package io.amqprelay.e2e.deadletters;
