package io.amqprelay.message.where;

import java.math.BigInteger;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * An expression in which each whole number past 64 bits, which CEL's parser refuses, has become a
 * variable. A variable's name is as long as its number, so the positions in errors stay right.
 *
 * @param values by the variables' names
 */
record LargeLiterals(String text, Map<String, Object> values) {
  private static final String RAW_STRING = "[rR](?:\"\"\".*?\"\"\"|'''.*?'''|\"[^\"]*+\"|'[^']*+')";
  private static final String STRING = "(\"\"\"|'''|\"|')(?:\\\\.|(?!\\1).)*+\\1";

  /** A minus is a number's sign unless an operand stands before it. */
  private static final String NUMBER =
      "(?:(?<![\\w)\\]]\\s{0,9})-)?(?<![\\w.])[1-9][0-9]{18,}+(?![\\w.])";

  private static final Pattern TOKEN =
      Pattern.compile("(?s)//[^\\n]*+|" + RAW_STRING + "|" + STRING + "|(" + NUMBER + ")");

  static LargeLiterals in(String expression) {
    Map<String, Object> values = new HashMap<>();
    String text =
        TOKEN
            .matcher(expression)
            .replaceAll(
                token -> {
                  String number = token.group(2);
                  if (number == null || new BigInteger(number).bitLength() < Long.SIZE) {
                    return "$0";
                  }
                  String name = "_%0" + (number.length() - 1) + "d";
                  name = String.format(Locale.ROOT, name, values.size());
                  values.put(name, LargeInteger.celValue(new BigInteger(number)));
                  return name;
                });
    return new LargeLiterals(text, Map.copyOf(values));
  }
}
