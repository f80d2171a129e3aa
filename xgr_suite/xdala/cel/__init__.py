"""CEL with XDaLa's additions.

Google's parser reads the text. The tree is evaluated here, because Google's runtime cannot hold
256-bit integers or decimals and silently cuts text at a NUL. The tests compare the two runtimes
on the part of the language that both have.
"""

from xgr_suite.xdala.cel.expression import Expression, Scope, compile_expression, part_of

__all__ = ["Expression", "Scope", "compile_expression", "part_of"]
