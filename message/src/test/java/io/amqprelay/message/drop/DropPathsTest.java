package io.amqprelay.message.drop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.amqprelay.message.command.ListenCommand;
import io.amqprelay.message.json.Json;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DropPathsTest {
  private static JsonNode json(String text) {
    return Json.readCommand(text.replace('\'', '"').getBytes(UTF_8));
  }

  private static DropPaths drop(String paths) {
    return ListenCommand.read(json("{'drop': [" + paths + "]}"), "command").drop();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'body.a'             | {'a':1}                               | {}
          'body.a'             | { 'a' : 'é' , 'b' : 1.10 }            | { 'b' : 1.10 }
          'body.a'             | {'b':'é' , 'a':{'x':[1]} }            | {'b':'é' }
          'body.a'             | {'a':1,'a':2,'b':3,'a':4,'\\u0061':5} | {'b':3}
          'body.a'             | {'A':1,'b':{'a':2}}                   | {'A':1,'b':{'a':2}}
          'body.a.b', 'body.a' | {'a':{'b':1},'c':2}                   | {'c':2}
          'body.a.b'           | {'a':'b','c':2}                       | {'a':'b','c':2}
          'body.l[any].s'      | {'l':[{'s':1,'k':2},3,{'s':4}]}       | {'l':[{'k':2},3,{}]}
          'body[any]'          | [1,'x,' , {'a':[]}]                   | [null,null, null]
          'body[1]'            | [1,2,3]                               | [1,null,3]
          'body.l.s'           | {'l':[{'s':1,'k':2},[{'s':4}]],'s':5} | {'l':[{'k':2},[{}]],'s':5}
          'body.s'             | [{'s':1},{'k':{'s':2}}]               | [{},{'k':{'s':2}}]
          'body.l.1.s'         | {'l':[{'s':1},{'s':2}]}               | {'l':[{'s':1},{}]}
          'body.l[any].s'      | {'l':{'s':1,'k':2}}                   | {'l':{'k':2}}
          'body..s'            | {'s':1,'a':[{'b':{'s':{'s':2}}}]}     | {'a':[{'b':{}}]}
          'body.a..s.t'        | {'s':{'t':1},'a':{'b':{'s':{'t':2}}}} | {'s':{'t':1},'a':{'b':{'s':{}}}}
          'body.s'             | {'n':NaN,'s':1}                       | {'n':NaN}
          """)
  void onlyTheValuesGoAndTwiceIsAsOnce(String paths, String body, String rest) throws IOException {
    byte[] once = drop(paths).inBody().removeFrom(body.replace('\'', '"').getBytes(UTF_8));
    assertThat(once).asString(UTF_8).isEqualTo(rest.replace('\'', '"'));
    assertThat(drop(paths).inBody().removeFrom(once)).isEqualTo(once);
  }

  @Test
  void headerNamesMatchInAnyCase() {
    var given =
        json("{'user_id':'u','headers':{'Authorization':1,'AUTHORIZATION':2,'t':[{'K':1,'l':2}]}}");
    var before = given.deepCopy();
    var drop =
        drop(
            "'properties.headers.authorization', 'properties.user_id',"
                + " 'properties.headers.t[any].k'");
    assertThat(drop.fromProperties((ObjectNode) given))
        .isEqualTo(json("{'headers':{'t':[{'l':2}]}}"));
    assertThat(given).isEqualTo(before);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'drop':'card.number'}                | command.drop: must lead into body or properties
          {'drop':['body']}                     | command.drop[0]: to store no body
          {'drop':['body.*.pin']}               | no wildcard but [any]
          {'drop':'body.a, body.b'}             | each path as a string of its own
          {'drop':['body.a\u00a0']}             | no-break space
          {'drop':['body.l[last]']}             | cannot take [last]
          {'drop':['properties.authorization']} | AMQP has no property authorization
          {'drop':['properties.content_type']}  | is needed to read the body
          {'drop':'body.l[any]','feed':'${body.l[0].x}'} | command.drop: removes a value that
          {'drop':'properties.headers.k','dedupe':'${properties.headers.K}'} | removes a value that
          {'dedupe':'body.id'}                  | command.dedupe: must be true or false
          {'dedupe':'${properties.messageId}'}  | command.dedupe: AMQP has no property messageId
          {'dedupe':'${received}'}              | differ between a message and its repeat
          {'dedupe':'${exchange}'}              | would make all messages the same
          {'where':'body.a = 1'}                | command.where: at position 8,
          """)
  void aCommandThatCannotDoWhatItSeemsToIsRefused(String command, String message) {
    assertThatThrownBy(() -> ListenCommand.read(json(command), "command"))
        .hasMessageContaining(message);
  }

  @Test
  void theKeysAreWrittenBackAsTheyWereGiven() {
    var given = json("{'where':'body.a == 1','drop':['body.b'],'dedupe':'${body.id}'}");
    var command = ListenCommand.read(given, "command");
    assertThat(command.toJson()).isEqualTo(given);
    assertThat(ListenCommand.read(command.toJson(), "command")).isEqualTo(command);
  }
}
