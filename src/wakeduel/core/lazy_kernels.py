"""A Numba pipeline that leaves a kernel as plain LLVM code, for its entry to optimise.

Numba optimises every function and makes machine code of it, then links it into its callers and
does both again, at each level of calls. Python never calls a kernel, so only the last time counts.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Unloaded:
    """The code generator, for a library that it never loads."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, *_: object) -> None:
        """Only code that handles Python objects has an environment to read."""


class _Library(JITCodeLibrary):  # type: ignore[misc]
    @property
    def codegen(self) -> _Unloaded:
        return _Unloaded(self._codegen)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
