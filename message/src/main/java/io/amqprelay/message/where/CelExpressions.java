package io.amqprelay.message.where;

import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelIssue;
import dev.cel.common.CelOptions;
import dev.cel.common.CelValidationException;
import dev.cel.common.CelValidationResult;
import dev.cel.common.ast.CelExpr.ExprKind.Kind;
import dev.cel.common.navigation.CelNavigableAst;
import dev.cel.common.navigation.CelNavigableExpr;
import dev.cel.common.types.MapType;
import dev.cel.common.types.SimpleType;
import dev.cel.compiler.CelCompiler;
import dev.cel.compiler.CelCompilerBuilder;
import dev.cel.compiler.CelCompilerFactory;
import dev.cel.parser.CelStandardMacro;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelRuntime;
import dev.cel.runtime.CelRuntimeFactory;
import io.amqprelay.message.json.ConfigException;
import io.amqprelay.message.path.MessageFields;
import java.util.List;

/** The CEL library's set-up, and the checks that an expression must pass. */
final class CelExpressions {
  private static final int MAX_CHARACTERS = 4096;
  private static final String VARIABLES =
      "body, properties, routing_key, exchange, listener and received";

  private static final CelOptions OPTIONS =
      CelOptions.current()
          .enableHeterogeneousNumericComparisons(true)
          .maxParseRecursionDepth(32)
          .comprehensionMaxIterations(CelValueReader.MAX_VALUES)
          .build();

  private static final CelCompiler COMPILER =
      CelCompilerFactory.standardCelCompilerBuilder()
          .setOptions(OPTIONS)
          .setStandardMacros(CelStandardMacro.STANDARD_MACROS)
          .addVar("body", SimpleType.DYN)
          .addVar("properties", MapType.create(SimpleType.STRING, SimpleType.DYN))
          .addVar("routing_key", SimpleType.STRING)
          .addVar("exchange", SimpleType.STRING)
          .addVar("listener", SimpleType.STRING)
          .addVar("received", SimpleType.STRING)
          .addFunctionDeclarations(LargeInteger.declarations())
          .setResultType(SimpleType.BOOL)
          .build();

  @SuppressWarnings("deprecation") // EvaluationMonitor relies on how this runtime reports steps.
  private static final CelRuntime RUNTIME =
      CelRuntimeFactory.legacyCelRuntimeBuilder()
          .setOptions(OPTIONS)
          .addFunctionBindings(LargeInteger.bindings())
          .build();

  private CelExpressions() {}

  static void checkLength(String text, String key) {
    if (text.codePointCount(0, text.length()) > MAX_CHARACTERS) {
      throw new ConfigException(key, "is longer than " + MAX_CHARACTERS + " characters");
    }
  }

  static CelAbstractSyntaxTree check(LargeLiterals expression, String key) {
    String text = expression.text();
    CelCompiler compiler = COMPILER;
    if (!expression.values().isEmpty()) {
      CelCompilerBuilder withLiterals = COMPILER.toCompilerBuilder();
      expression.values().keySet().forEach(name -> withLiterals.addVar(name, SimpleType.DYN));
      compiler = withLiterals.build();
    }
    CelValidationResult result = compiler.compile(text);
    try {
      CelAbstractSyntaxTree ast = result.getAst();
      CelNavigableAst.fromAst(ast).getRoot().allNodes().forEach(it -> checkNode(ast, it, key));
      return ast;
    } catch (CelValidationException e) {
      throw new ConfigException(key, describe(e.getErrors().get(0), text));
    }
  }

  static CelRuntime.Program program(CelAbstractSyntaxTree ast, String key) {
    try {
      return RUNTIME.createProgram(ast);
    } catch (CelEvaluationException e) {
      throw new ConfigException(key, String.valueOf(e.getMessage()));
    }
  }

  /** Counts characters from 1. */
  static int position(CelAbstractSyntaxTree ast, long id) {
    return ast.getSource().getPositionsMap().getOrDefault(id, 0) + 1;
  }

  /** A misspelled property would be missing from every message, so that none would match. */
  private static void checkNode(CelAbstractSyntaxTree ast, CelNavigableExpr node, String key) {
    if (node.getKind() != Kind.IDENT || !node.expr().ident().name().equals("properties")) {
      return;
    }
    String name = node.parent().map(it -> UsedFields.selected(it.expr(), node.expr())).orElse(null);
    if (name != null && !MessageFields.PROPERTIES.contains(name)) {
      throw new ConfigException(
          key, "at position " + position(ast, node.id()) + ", " + MessageFields.noProperty(name));
    }
  }

  private static String describe(CelIssue issue, String text) {
    int position = Math.max(0, issue.getSourceLocation().getColumn()) + 1;
    List<String> lines = List.of(text.split("\n", -1));
    for (String line : lines.subList(0, Math.max(0, issue.getSourceLocation().getLine() - 1))) {
      position += line.codePointCount(0, line.length()) + 1;
    }
    String problem =
        issue
            .getMessage()
            .replaceAll("(?s) expecting \\{.*| \\(candidates: .*| \\(in container ''\\)", "")
            .replaceAll("\\s+", " ");
    return "at position %s, %s%s".formatted(position, problem, hint(problem));
  }

  private static String hint(String problem) {
    if (problem.startsWith("undeclared reference")) {
      return "; text needs quotes, and the variables are " + VARIABLES;
    }
    return problem.matches("token recognition error at: '[=&|].*")
        ? "; the operators are ==, && and ||"
        : "";
  }
}
