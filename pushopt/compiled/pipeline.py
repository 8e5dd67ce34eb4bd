"""A shorter way through numba's compiler, for kernels made of hundreds of small functions.

numba optimises each function together with all that it calls, and makes machine code for it, so the
innermost code goes through LLVM once for every level of calls above it. Here a helper is only
translated to LLVM's IR. A kernel is then linked with all its helpers, and optimised once.

These classes extend private ones, which is why pyproject.toml has an upper bound on numba.
"""

import gc
from collections.abc import Callable
from copy import copy
from functools import cache
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack
from numba.extending import models, register_model

# numba's other passes serve closures, generators, array expressions and reference counting.
PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _HelperLibrary(JITCodeLibrary):
    """The unoptimised IR of one function, and a list of the libraries that it calls."""

    def add_llvm_module(self, module: llvm.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout
        self._final_module.link_in(module)

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> llvm.ModuleRef:
        """For a caller that numba compiles in its usual way, such as a user's instruction."""
        module = self._final_module.clone()
        self._link_callees(module)
        for function in _defined(module):
            function.linkage = "linkonce_odr"
        return module

    def _link_callees(self, module: llvm.ModuleRef) -> None:
        """Add each function that is called, however indirectly, once."""
        helpers: list[_HelperLibrary] = [self]
        for caller in helpers:  # The list grows meanwhile.
            helpers += {
                callee: None
                for callee in caller._linking_libraries
                if isinstance(callee, _HelperLibrary) and callee not in helpers
            }
        for helper in helpers[1:]:
            module.link_in(helper._final_module, preserve=True)
        # numba's own functions come last, since the linker takes only those that are called by now.
        callees = {each: None for helper in helpers for each in helper._linking_libraries}
        for callee in callees:
            if not isinstance(callee, _HelperLibrary):
                module.link_in(callee._get_module_for_linking(), preserve=True)


class _KernelLibrary(_HelperLibrary):
    """A function that Python can call, with its machine code."""

    _get_module_for_linking = JITCodeLibrary._get_module_for_linking

    def finalize(self) -> None:
        module = self._final_module
        exported = {function.name for function in _defined(module)}
        self._link_callees(module)
        for function in _defined(module):
            if function.name not in exported:
                function.linkage = "internal"
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        # Loops work on blocks of `lanes` already, and are too short to gain from either of these.
        options.loop_vectorization = options.loop_unrolling = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(module, builder)
        self._finalize_final_module()


def _defined(module: llvm.ModuleRef) -> list[llvm.ValueRef]:
    return [function for function in module.functions if not function.is_declaration]


class _CachedFunction(types.Function):
    """numba tries every overload of an operator each time that it meets one. This remembers."""

    def get_call_type(self, context: Any, kinds: Any, keywords: dict[str, Any]) -> Any:
        return _call_type(self, tuple(kinds), tuple(dict(keywords).items()))


register_model(_CachedFunction)(models.OpaqueModel)


@cache
def _call_type(function: _CachedFunction, kinds: tuple[Any, ...], keywords: tuple[Any, ...]) -> Any:
    return types.Function.get_call_type(function, cpu_target.typing_context, kinds, dict(keywords))


def _resolve_value_type(value: Any) -> Any:
    kind = cpu_target.typing_context.resolve_value_type(value)
    return _CachedFunction(kind.templates) if type(kind) is types.Function else kind


class _HelperCompiler(compiler.CompilerBase):
    library_class = _HelperLibrary

    def _compile_core(self) -> Any:
        state = self.state
        state.typingctx = copy(state.typingctx)  # The original serves the user's own numba code.
        state.typingctx.resolve_value_type = _resolve_value_type
        state.targetctx = state.targetctx.subtarget(typing_context=state.typingctx)
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        # numba's pass manager describes the arguments before every pass, which is slow for records.
        with ConfigStack().enter(state.flags):
            for each in PASSES:
                each().run_pass(state)
        return state.cr


class KernelCompiler(_HelperCompiler):
    """The `pipeline_class` of a function that is called from Python, or by its address."""

    library_class = _KernelLibrary

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        # Compiling makes millions of objects, and searching them for cycles adds a third.
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()


def compile_helper(function: Callable[..., Any], kinds: tuple[Any, ...], attribute: str) -> Any:
    """Translate a function for arguments of these numba types, and give it an LLVM attribute."""
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model = False, "numpy"
    contexts = cpu_target.typing_context, cpu_target.target_context
    result = compiler.compile_extra(
        *contexts, function, kinds, None, flags, {}, pipeline_class=_HelperCompiler
    )
    result.library.get_function(result.fndesc.mangled_name).add_function_attribute(attribute)
    return result
