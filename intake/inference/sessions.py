"""ONNX Runtime sessions."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from numpy.typing import NDArray

from intake.errors import IntakeError

type Device = Literal["cpu", "cuda"]
type Tensors = Mapping[str, NDArray[Any]]
type Network = Callable[[Tensors], list[NDArray[Any]]]
"""Named inputs to outputs. The first axis of each is the batch."""
type NetworkLoader = Callable[[Path], Network]

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def onnx_runtime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Else importing it starts a thread that uploads.
    try:
        import onnxruntime
    except ModuleNotFoundError:
        raise IntakeError(
            "ONNX Runtime is not installed. Install Intake with its cpu extra, "
            "pip install '.[cpu]', or for an NVIDIA GPU with its gpu extra, pip install '.[gpu]'."
        ) from None
    onnxruntime.disable_telemetry_events()
    return onnxruntime  # type: ignore[no-any-return]


def load_network(path: Path, device: Device = "cpu") -> Network:
    runtime = onnx_runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # Pages run in parallel, so threads would only contend.
    options.log_severity_level = 3
    if device == "cuda":
        session = _cuda_session(runtime, path, options)
    else:
        # Each network would keep buffers of its own, where malloc lets them share.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        slower = ["SkipLayerNormFusion"]  # Than the two kernels that it replaces.
        session = runtime.InferenceSession(path, options, [CPU], disabled_optimizers=slower)
    return lambda inputs: session.run(None, inputs)


def has_cuda_provider() -> bool:
    return CUDA in onnx_runtime().get_available_providers()


def require_cuda() -> None:
    if not has_cuda_provider():
        raise _refusal("this ONNX Runtime lacks it: install the gpu extra, not the cpu extra")


def _cuda_session(runtime: ModuleType, path: Path, options: Any) -> Any:
    require_cuda()
    runtime.preload_dlls()
    # An 8-bit graph runs in whole floats that round as the CPU's integers do, so the two agree.
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    providers = [(CUDA, {"use_tf32": "0"}), CPU]
    try:
        session = runtime.InferenceSession(path, options, providers, enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise _refusal(f"it did not start: {str(error).splitlines()[0]}") from None
    # A provider whose libraries fail to load is dropped with only a warning.
    if CUDA not in session.get_providers():
        raise _refusal("its libraries did not load: check the NVIDIA driver, CUDA and cuDNN")
    return session


def _refusal(cause: str) -> IntakeError:
    return IntakeError(f"CUDA was asked for, but {cause}. INTAKE_DEVICE=cpu runs without it.")
