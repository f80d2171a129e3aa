"""The protobuf messages in which CEL's parser hands over a tree, as far as we read them.

xds-protos has them too, but installing it overwrites OpenTelemetry's messages with old ones.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
# Field number → its name and type. `*` repeats it. The numbers are those of cel.expr.
_MESSAGES = {
    "ParsedExpr": {2: "expr Expr"},
    "Expr": {
        3: "const_expr Constant",
        4: "ident_expr Ident",
        5: "select_expr Select",
        6: "call_expr Call",
        7: "list_expr List",
        8: "struct_expr Struct",
        9: "comprehension_expr Comprehension",
    },
    "Constant": {
        1: "null_value int32",
        2: "bool_value bool",
        3: "int64_value int64",
        4: "uint64_value uint64",
        5: "double_value double",
        6: "string_value string",
        7: "bytes_value bytes",
    },
    "Ident": {1: "name string"},
    "Select": {1: "operand Expr", 2: "field string", 3: "test_only bool"},
    "Call": {1: "target Expr", 2: "function string", 3: "args *Expr"},
    "List": {1: "elements *Expr"},
    "Struct": {1: "message_name string", 2: "entries *Entry"},
    "Entry": {3: "map_key Expr", 4: "value Expr"},
    "Comprehension": {
        1: "iter_var string",
        2: "iter_range Expr",
        3: "accu_var string",
        4: "accu_init Expr",
        5: "loop_condition Expr",
        6: "loop_step Expr",
        7: "result Expr",
    },
}
_ONE_OF = {"Expr": "expr_kind", "Constant": "constant_kind"}


def _parsed_expr() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="cel.proto", syntax="proto3")
    for title, fields in _MESSAGES.items():
        message = file.message_type.add(name=title)
        for number, declaration in fields.items():
            name, kind = declaration.replace("*", "").split()
            label = _Field.LABEL_REPEATED if "*" in declaration else _Field.LABEL_OPTIONAL
            field = message.field.add(name=name, number=number, label=label)
            if kind in _MESSAGES:
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = _Field.Type.Value(f"TYPE_{kind.upper()}")
            if title in _ONE_OF:
                field.oneof_index = 0
        if title in _ONE_OF:
            message.oneof_decl.add(name=_ONE_OF[title])
    pool: Any = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("ParsedExpr"))


ParsedExpr = _parsed_expr()
