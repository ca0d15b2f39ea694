package io.amqprelay.message.where;

import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr;
import dev.cel.common.ast.CelExpr.ExprKind.Kind;
import dev.cel.common.navigation.CelNavigableExpr;
import io.amqprelay.message.path.FieldTree;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The parts of a value that an expression can reach. Never changed once it is made. */
final class UsedFields {
  private final Map<String, UsedFields> fields = new HashMap<>();
  private boolean whole;

  private UsedFields() {}

  /** Its fields are the expression's variables. */
  static UsedFields of(CelNavigableExpr expression) {
    UsedFields variables = new UsedFields();
    expression
        .allNodes()
        .filter(node -> node.getKind() == Kind.IDENT)
        .forEach(node -> variables.add(node.expr().ident().name(), node));
    return variables;
  }

  private void add(String name, CelNavigableExpr node) {
    UsedFields field = fields.computeIfAbsent(name, absent -> new UsedFields());
    CelNavigableExpr parent = node.parent().orElse(null);
    String inner = parent == null ? null : selected(parent.expr(), node.expr());
    if (parent == null || inner == null) {
      field.whole = true;
    } else {
      field.add(inner, parent);
    }
  }

  /** The name, if {@code parent} is {@code operand.name} or {@code operand['name']}. */
  static @Nullable String selected(CelExpr parent, CelExpr operand) {
    if (parent.getKind() == Kind.SELECT) {
      return parent.select().field();
    }
    if (parent.getKind() != Kind.CALL
        || !parent.call().function().equals("_[_]")
        || parent.call().args().get(0).id() != operand.id()) {
      return null;
    }
    CelConstant key = parent.call().args().get(1).constantOrDefault();
    return key.getKind() == CelConstant.Kind.STRING_VALUE ? key.stringValue() : null;
  }

  void addTo(FieldTree tree) {
    if (whole) {
      tree.addAll();
    }
    fields.forEach((name, inner) -> inner.addTo(tree.field(name)));
  }

  boolean hasFieldOtherThan(String name) {
    return fields.size() > (fields.containsKey(name) ? 1 : 0);
  }

  boolean isWhole() {
    return whole;
  }

  /** Null if the expression cannot reach that field. */
  @Nullable UsedFields field(String name) {
    return whole ? this : fields.get(name);
  }
}
