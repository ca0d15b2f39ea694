/** Export, import and republish. */
package io.amqprelay.e2e.transfer;
