package io.amqprelay.message.where;

import com.google.common.primitives.UnsignedLong;
import dev.cel.common.CelFunctionDecl;
import dev.cel.common.CelOverloadDecl;
import dev.cel.common.types.CelType;
import dev.cel.common.types.OpaqueType;
import dev.cel.common.types.SimpleType;
import dev.cel.runtime.CelFunctionBinding;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A whole number that none of CEL's types holds exactly. It can be compared with any number, and
 * given to {@code double()} and {@code string()}. It is no {@link Number}, which CEL's equality
 * would round.
 */
record LargeInteger(BigInteger value) {
  private static final CelType TYPE = OpaqueType.create("large_integer");

  private static final List<String> COMPARISONS = List.of("_<_", "_<=_", "_>_", "_>=_");

  /** The first of int, uint and double that holds the number exactly; else a large integer. */
  static Object celValue(BigInteger value) {
    if (value.bitLength() < Long.SIZE) {
      return value.longValue();
    } else if (value.signum() > 0 && value.bitLength() == Long.SIZE) {
      return UnsignedLong.valueOf(value);
    }
    double rounded = value.doubleValue();
    // CEL takes the double 2^64 for equal to the largest uint.
    boolean exact =
        Math.abs(rounded) > 0x1p64
            && Double.isFinite(rounded)
            && new BigDecimal(rounded).toBigInteger().equals(value);
    return exact ? (Object) rounded : new LargeInteger(value);
  }

  static List<CelFunctionDecl> declarations() {
    List<CelFunctionDecl> all = new ArrayList<>();
    for (String function : COMPARISONS) {
      all.add(declare(function, "left", SimpleType.BOOL, TYPE, SimpleType.DYN));
      for (CelType number : List.of(SimpleType.INT, SimpleType.UINT, SimpleType.DOUBLE)) {
        all.add(declare(function, number.name(), SimpleType.BOOL, number, TYPE));
      }
    }
    all.add(declare("double", "of", SimpleType.DOUBLE, TYPE));
    all.add(declare("string", "of", SimpleType.STRING, TYPE));
    return all;
  }

  private static CelFunctionDecl declare(
      String function, String overload, CelType result, CelType... arguments) {
    return CelFunctionDecl.newFunctionDeclaration(
        function, CelOverloadDecl.newGlobalOverload(id(function, overload), result, arguments));
  }

  private static String id(String function, String overload) {
    return "large_integer " + function + " " + overload;
  }

  static List<CelFunctionBinding> bindings() {
    List<CelFunctionBinding> all = new ArrayList<>();
    Map<String, Class<?>> numbers =
        Map.of("int", Long.class, "uint", UnsignedLong.class, "double", Double.class);
    COMPARISONS.forEach(
        function -> {
          all.add(
              CelFunctionBinding.from(
                  id(function, "left"),
                  LargeInteger.class,
                  Object.class,
                  (left, right) -> holds(function, left, right)));
          numbers.forEach(
              (name, type) ->
                  all.add(
                      CelFunctionBinding.from(
                          id(function, name),
                          type,
                          LargeInteger.class,
                          (left, right) -> holds(function, left, right))));
        });
    all.add(
        CelFunctionBinding.from(
            id("double", "of"), LargeInteger.class, it -> it.value.doubleValue()));
    all.add(
        CelFunctionBinding.from(id("string", "of"), LargeInteger.class, it -> it.value.toString()));
    return all;
  }

  private static boolean holds(String comparison, Object left, Object right) {
    int sign;
    if (left instanceof Double number && !Double.isFinite(number)) {
      sign = Double.compare(number, 0);
    } else if (right instanceof Double number && !Double.isFinite(number)) {
      sign = Double.compare(0, number);
    } else {
      sign = exactly(left).compareTo(exactly(right));
    }
    return !left.equals(Double.NaN)
        && !right.equals(Double.NaN)
        && comparison.contains(sign < 0 ? "<" : sign > 0 ? ">" : "=");
  }

  private static BigDecimal exactly(Object number) {
    if (number instanceof LargeInteger large) {
      return new BigDecimal(large.value);
    } else if (number instanceof Double decimal) {
      return new BigDecimal(decimal.doubleValue());
    } else if (number instanceof Long || number instanceof UnsignedLong) {
      return new BigDecimal(number.toString());
    }
    throw new IllegalArgumentException("it is no number");
  }
}
