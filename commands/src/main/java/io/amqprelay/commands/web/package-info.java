/** What {@code run --http} serves: it joins the routes of the other modules, and adds /rpc. */
@NullMarked
package io.amqprelay.commands.web;

import org.jspecify.annotations.NullMarked;
