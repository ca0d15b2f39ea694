package io.amqprelay.message.where;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelErrorCode;
import dev.cel.common.navigation.CelNavigableAst;
import dev.cel.common.navigation.CelNavigableExpr;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelRuntime;
import io.amqprelay.message.json.Json;
import io.amqprelay.message.path.FieldTree;
import io.amqprelay.message.path.MessageFields;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates one expression. The library's own error messages quote values, so none is passed on.
 */
final class CelCondition {
  private static final String TOO_COSTLY = "it would take too much work";
  private static final String TOO_LARGE =
      "the fields that it names hold over %s values or %s characters"
          .formatted(CelValueReader.MAX_VALUES, CelValueReader.MAX_CHARACTERS);

  /** Compiling is slow, and a config change or a webhook's delivery reads its expressions anew. */
  private static final Map<String, CelCondition> COMPILED = new ConcurrentHashMap<>();

  private static final int MAX_COMPILED = 500;
  private static final int MAX_KEPT_CHARACTERS = 256_000;

  private final CelAbstractSyntaxTree ast;
  private final CelRuntime.Program program;
  private final UsedFields variables;
  private final Map<String, Object> literals;
  private final Map<Long, EvaluationMonitor.Argument> arguments;

  private CelCondition(
      CelAbstractSyntaxTree ast, CelRuntime.Program program, Map<String, Object> literals) {
    this.literals = literals;
    this.ast = ast;
    this.program = program;
    CelNavigableExpr root = CelNavigableAst.fromAst(ast).getRoot();
    variables = UsedFields.of(root);
    arguments = EvaluationMonitor.argumentsOf(root);
  }

  static CelCondition compile(String text, String key) {
    CelCondition condition = COMPILED.get(text);
    if (condition == null) {
      CelExpressions.checkLength(text, key);
      LargeLiterals expression = LargeLiterals.in(text);
      CelAbstractSyntaxTree ast = CelExpressions.check(expression, key);
      condition = new CelCondition(ast, CelExpressions.program(ast, key), expression.values());
      // A query may bring any expression, and a long one compiles to hundreds of kilobytes.
      if (COMPILED.size() >= MAX_COMPILED
          || COMPILED.keySet().stream().mapToInt(String::length).sum() > MAX_KEPT_CHARACTERS) {
        COMPILED.clear();
      }
      COMPILED.put(text, condition);
    }
    return condition;
  }

  boolean reads(String variable) {
    return variables.field(variable) != null;
  }

  void addFieldsTo(FieldTree body) {
    UsedFields used = variables.field("body");
    if (used != null) {
      used.addTo(body);
    }
  }

  List<String> requiredValues() {
    return RequiredValues.of(ast.getExpr()).toList();
  }

  boolean readsEnvelope() {
    return variables.hasFieldOtherThan("body");
  }

  boolean readsBody() {
    return variables.field("body") != null;
  }

  Verdict judge(JsonNode envelope, JsonParser json) throws IOException {
    UsedFields used = variables.field("body");
    if (used == null) {
      return judgeText(envelope, null, "");
    }
    if (!json.hasCurrentToken() && json.nextToken() == null) {
      throw new JsonParseException(json, "it is empty");
    }
    Object body;
    try {
      body = new CelValueReader().read(json, used);
    } catch (CelValueReader.TooLargeException e) {
      return new Evaluation(envelope, null, TOO_LARGE, false).verdict();
    }
    if (json.nextToken() != null) {
      throw new JsonParseException(json, "there is more after the first value");
    }
    return new Evaluation(envelope, body, TOO_LARGE, false).verdict();
  }

  Verdict judgeText(JsonNode envelope, @Nullable String text, String whyNotJson) {
    UsedFields used = variables.field("body");
    String body = used != null && used.isWhole() ? text : null;
    return new Evaluation(envelope, body, whyNotJson, true).verdict();
  }

  /** One message's evaluation. */
  private final class Evaluation {
    private final EvaluationMonitor monitor = new EvaluationMonitor(arguments);
    private final JsonNode envelope;
    private final @Nullable Object body;
    private final String whyNoBody;
    private final boolean bodyIsText;
    private boolean askedForBody;

    /** Why a variable that was asked for has no value. */
    private @Nullable String unavailable;

    Evaluation(JsonNode envelope, @Nullable Object body, String whyNoBody, boolean bodyIsText) {
      this.envelope = envelope;
      this.body = body;
      this.whyNoBody = whyNoBody;
      this.bodyIsText = bodyIsText;
    }

    Verdict verdict() {
      return evaluate().withCost(monitor.cost());
    }

    private Verdict evaluate() {
      try {
        return program.trace(this::variable, monitor) instanceof Boolean matches
            ? Verdict.of(matches)
            : Verdict.failed("its value is neither true nor false");
      } catch (CelEvaluationException e) {
        return afterError(e.getErrorCode());
      } catch (StackOverflowError deepPattern) {
        // Regular expressions are compiled and matched by recursion.
        return Verdict.failed(TOO_COSTLY);
      }
    }

    private Optional<Object> variable(String name) {
      if (literals.containsKey(name)) {
        return Optional.of(literals.get(name));
      }
      if (name.equals("body")) {
        askedForBody = true;
        if (body == null) {
          throw unavailable(whyNoBody);
        }
        return Optional.of(body);
      }
      UsedFields used = variables.field(name);
      JsonNode value = envelope.path(name);
      return Optional.of(
          used != null && name.equals("properties") ? properties(value, used) : value.asText());
    }

    private Object properties(JsonNode value, UsedFields used) {
      if (used.field("headers") != null
          && value.path("headers").has(MessageFields.UNREADABLE_HEADERS)) {
        throw unavailable("its header table could not be parsed");
      }
      // A query holds a field with very many values as JSON text.
      try (JsonParser json =
          value.isPojo() ? Json.MAPPER.createParser(Json.bytes(value)) : value.traverse()) {
        return json.nextToken() == null ? Map.of() : new CelValueReader().read(json, used);
      } catch (IOException pastALimit) {
        throw unavailable(TOO_LARGE);
      }
    }

    private IllegalStateException unavailable(String why) {
      unavailable = why;
      return new IllegalStateException(why);
    }

    private Verdict afterError(CelErrorCode code) {
      boolean missing =
          code == CelErrorCode.ATTRIBUTE_NOT_FOUND || code == CelErrorCode.INDEX_OUT_OF_BOUNDS;
      EvaluationMonitor.Argument call = monitor.failedCall();
      if (monitor.isOverLimit() || code == CelErrorCode.ITERATION_BUDGET_EXCEEDED) {
        return Verdict.failed(TOO_COSTLY);
      } else if (unavailable != null) {
        return Verdict.failed(unavailable);
      } else if (askedForBody && missing && bodyIsText) {
        return Verdict.failed(whyNoBody);
      } else if (call != null) {
        return Verdict.failed(
            "at position %s, %s %s"
                .formatted(
                    CelExpressions.position(ast, call.call()),
                    call.function().replaceAll("[_@]", ""),
                    problem(code)));
      }
      return missing ? Verdict.NO_MATCH : Verdict.failed("it " + problem(code));
    }
  }

  private static String problem(CelErrorCode code) {
    return switch (code) {
      case OVERLOAD_NOT_FOUND ->
          "got a value of the wrong type; convert it with double(), int() or string()";
      case BAD_FORMAT -> "got text that it cannot convert";
      case DIVIDE_BY_ZERO -> "divided by zero";
      case NUMERIC_OVERFLOW -> "got a number that is out of range";
      default -> "got a value that it cannot take";
    };
  }
}
