package io.amqprelay.message.where;

import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds the constants that an expression needs a message to have, as in {@code body.a == 1 && ...}.
 */
final class RequiredValues {
  private static final Set<String> SEARCHED = Set.of("body", "properties", "routing_key");

  /** Past this, CEL takes a whole number for equal to a double that is spelled otherwise. */
  private static final long EXACT_DOUBLE = 1L << 53;

  private RequiredValues() {}

  static Stream<String> of(CelExpr expression) {
    List<CelExpr> sides = expression.callOrDefault().args();
    return switch (expression.callOrDefault().function()) {
      case "_&&_" -> sides.stream().flatMap(RequiredValues::of);
      case "_==_" ->
          Stream.concat(constant(sides.get(0), sides.get(1)), constant(sides.get(1), sides.get(0)));
      default -> Stream.empty();
    };
  }

  private static Stream<String> constant(CelExpr field, CelExpr other) {
    CelConstant value = other.constantOrDefault();
    if (!isSearchedField(field)) {
      return Stream.empty();
    } else if (value.getKind() == CelConstant.Kind.STRING_VALUE) {
      return Stream.of(value.stringValue());
    }
    return value.getKind() == CelConstant.Kind.INT64_VALUE
            && value.int64Value() >= 0
            && value.int64Value() < EXACT_DOUBLE
        ? Stream.of(Long.toString(value.int64Value()))
        : Stream.empty();
  }

  private static boolean isSearchedField(CelExpr path) {
    return switch (path.getKind()) {
      case IDENT -> SEARCHED.contains(path.ident().name());
      case SELECT -> isSearchedField(path.select().operand());
      case CALL ->
          path.call().function().equals("_[_]") && isSearchedField(path.call().args().get(0));
      default -> false;
    };
  }
}
