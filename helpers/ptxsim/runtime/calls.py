"""CUDA's runtime: which part serves each call, and the errors that the program is told of."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..compile.doubts import doubts_about
from ..device.allocations import Kind
from ..device.device import Device
from ..device.host import Host
from ..errors import Error
from ..findings import Code, HostLine
from ..launch.global_memory import GlobalMemory
from ..wording import CUDA_C, describe, estimated_for
from .blas import Blas, Status
from .capture import NodeType
from .clocks import ProgramClocks
from .copies import Copies, Side, require_symbol_on_device
from .graphs import Graphs
from .kernels import Kernels
from .memory import FIRST_DEVICE_SLOT, Memory
from .process import Call, Process
from .properties import Properties, refuse_peer, require_first
from .reports import Refused, Reports
from .streams import NotReady, Streams
from .unit import Unit
from .units import Units
from .watching import Watch

Server = Callable[..., int | None]
_OUR_OWN = {"loaded", "unit", "registered", "link", "kernel", "variable", "touch", "clock"}
_LAUNCHES = {"launch", "cudaLaunchCooperativeKernel", "cudaGraphLaunch"}
_QUEUE_A_JOB = _LAUNCHES | {
    "cudaMemcpy",
    "cudaMemcpyToSymbol",
    "cudaMemcpyFromSymbol",
    "cudaMemset",
}
# While any stream is captured, these fail unless its mode is cudaStreamCaptureModeRelaxed.
_UNSAFE_IN_A_CAPTURE = {"cudaMalloc", "cudaMallocPitch", "cudaMallocManaged", "cudaMallocHost"}
_UNSAFE_IN_A_CAPTURE |= {"cudaHostAlloc", "cudaFree", "cudaFreeHost"}


class Reply(NamedTuple):
    error: int = 0
    value: int = 0
    seconds: float = 0  # that the program's clocks move on by


def _reply(error: Code | None, value: int = 0) -> Reply:
    return Reply(error.number if error else 0, value)


def _refuse_special_launch() -> None:
    what = "the simulator has no clusters, and no arguments in `extra`; they need an NVIDIA GPU."
    raise Refused(Code.NOT_SUPPORTED, what)


class Runtime:
    def __init__(self, units: Units, process: Process, host: Host, reports: Reports) -> None:
        device = Device(host, GlobalMemory(FIRST_DEVICE_SLOT), reports.line, reports.found)
        self.memory = Memory(device, process, reports)
        self._device = device
        self._units = units
        self._process = process
        self._reports = reports
        self._properties = Properties(host.card(), process)
        self._streams = Streams(device, reports)
        self._graphs = Graphs(process, self._streams, reports)
        self._copies = Copies(device, process, self.memory, self._streams, reports, self._has_fault)
        self._kernels = Kernels(device, units, process, self.memory, self._streams, reports)
        self._blas = Blas(device, process, self.memory, self._copies, self._streams, reports)
        self._clocks = ProgramClocks(device.clock)
        self._watch = Watch(device.queues, process)
        self._last_error: Code | None = None  # that cudaGetLastError will give
        self._fault: Code | None = None  # of a kernel
        self._is_fault_known = False  # to the host, which has waited since
        self._unchecked: HostLine | None = None  # a launch that failed
        self._servers = self._table() | self._table_for_graphs()

    def _table(self) -> dict[str, Server]:
        """The keys are the names in include/sim_runtime.h. Most serve `2D` and `Async` too."""
        memory = self.memory
        streams = self._streams
        kernels = self._kernels
        return {
            "launch": partial(kernels.launch, False),
            "cudaLaunchCooperativeKernel": partial(kernels.launch, True),
            "turn": streams.take_turn,
            "callback": streams.call_back,
            "cudaLaunchHostFunc": streams.call_function,
            "special launch": _refuse_special_launch,
            "cudaSetDevice": require_first,
            "cudaDeviceCanAccessPeer": require_first,
            "cudaMemcpyPeer": require_first,
            "cudaDeviceEnablePeerAccess": partial(refuse_peer, Code.PEER_ACCESS_UNSUPPORTED),
            "cudaDeviceDisablePeerAccess": partial(refuse_peer, Code.PEER_ACCESS_NOT_ENABLED),
            "cudaGetDeviceProperties": self._properties.describe,
            "cudaDeviceGetAttribute": self._properties.attribute,
            "cudaDeviceGetLimit": self._properties.limit,
            "cudaDeviceSetLimit": self._properties.set_limit,
            "cudaDeviceSynchronize": self._synchronize,
            "cudaDeviceReset": self._reset,
            "cudaMemGetInfo": self._properties.free_bytes,
            "cudaMalloc": partial(memory.allocate, Kind.DEVICE),
            "cudaMallocPitch": memory.allocate_pitched,
            "cudaMallocManaged": memory.allocate_managed,
            "cudaMallocHost": partial(memory.allocate, Kind.PAGE_LOCKED),
            "cudaHostAlloc": partial(memory.allocate, Kind.PAGE_LOCKED),
            "cudaHostGetDevicePointer": memory.device_pointer,
            "cudaPointerGetAttributes": memory.type_of,
            "cudaHostRegister": memory.register,
            "cudaHostUnregister": memory.unregister,
            "cudaFree": partial(memory.free, False),
            "cudaFreeHost": partial(memory.free, True),
            "cudaMallocAsync": self._allocate_in_turn,
            "cudaFreeAsync": self._free_in_turn,
            "cudaMemcpy": self._copy,
            "cudaMemcpyToSymbol": partial(self._copy_symbol, True),
            "cudaMemcpyFromSymbol": partial(self._copy_symbol, False),
            "cudaMemset": self._copies.fill,
            "cudaGetSymbolAddress": kernels.address_of,
            "cudaGetSymbolSize": kernels.size_of,
            "cudaFuncGetAttributes": kernels.describe,
            "cudaFuncSetAttribute": kernels.allow_dynamic_bytes,
            "cudaStreamCreate": streams.new_stream,
            "cudaStreamGetFlags": streams.flags_of,
            "cudaStreamGetPriority": streams.priority_of,
            "cudaStreamDestroy": streams.drop_stream,
            "cudaStreamSynchronize": streams.wait_for_stream,
            "cudaStreamQuery": streams.query_stream,
            "cudaStreamWaitEvent": streams.hold,
            "cudaEventCreate": streams.new_event,
            "cudaEventDestroy": streams.drop_event,
            "cudaEventRecord": streams.record,
            "cudaEventSynchronize": streams.wait_for_event,
            "cudaEventQuery": streams.query_event,
            "cudaEventElapsedTime": self._elapsed,
            "cudaOccupancyMaxActiveBlocksPerMultiprocessor": kernels.blocks_that_fit,
        }

    def _table_for_graphs(self) -> dict[str, Server]:
        """The keys are the names in include/sim_graphs.h."""
        graphs = self._graphs
        return {
            "cudaStreamBeginCapture": self._streams.begin_capture,
            "cudaStreamEndCapture": graphs.end_capture,
            "cudaStreamIsCapturing": self._streams.captures.status,
            "cudaGraphCreate": graphs.create,
            "cudaGraphClone": graphs.clone,
            "cudaGraphDestroy": graphs.destroy,
            "open draft": graphs.open_draft,
            "fill cells": self._copies.fill_cells,
            "embed": graphs.embed,
            "add node": graphs.add_node,
            "change node": graphs.change_node,
            "cudaGraphAddDependencies": graphs.add_edges,
            "cudaGraphGetNodes": graphs.nodes,
            "cudaGraphGetRootNodes": graphs.roots,
            "cudaGraphGetEdges": graphs.edges,
            "cudaGraphNodeGetType": graphs.type_of,
            "cudaGraphInstantiate": graphs.instantiate,
            "cudaGraphExecUpdate": graphs.update,
            "cudaGraphExecDestroy": graphs.destroy_player,
            "cudaGraphLaunch": graphs.launch,
            "resume": graphs.resume,
        }

    def _has_fault(self) -> bool:
        return self._fault is not None

    def _say_estimated(self) -> None:
        self._device.host.say_once(estimated_for(self._device.host.card().label))

    def _elapsed(self, start: int, end: int) -> int:
        self._say_estimated()
        nanoseconds = self._streams.nanoseconds_between(start, end)
        if self._clocks.has_worked_between(start, end):
            self._reports.say("The host worked between two events. That is measured on this CPU.")
        return nanoseconds

    def _synchronize(self) -> None:
        self._streams.captures.forbid(is_ever_allowed=False)
        self._streams.wait_for_all()

    def _reset(self) -> None:
        self._streams.wait_for_all()
        self.memory.free_all_but(self._units.variables())
        self._last_error = self._fault = None

    def _allocate_in_turn(self, stream: int) -> None:
        """The program goes on to call cudaMalloc."""
        self._streams.refuse_graph_memory(stream)
        self._streams.take_turn(stream)

    def _free_in_turn(self, address: int, stream: int) -> None:
        self._streams.refuse_graph_memory(stream)
        self.memory.free_in_turn(address, self._streams.stream(stream))

    def _copy(self, *words: int) -> None:
        self._copies.copy(Side(*words[:3]), Side(*words[3:6]), *words[6:])

    def _copy_symbol(self, is_to_symbol: bool, *words: int) -> None:
        twin, offset, address, room, size, kind, stream = words
        require_symbol_on_device(is_to_symbol, kind)
        symbol = Side(self._kernels.address_of(twin) + offset, -1, size)
        other = Side(address, room, size)
        to, source = (symbol, other) if is_to_symbol else (other, symbol)

        def copy(stream: int) -> None:
            self._kernels.fetch_managed()
            self._copies.copy(to, source, size, 1, kind, stream)
            self._kernels.return_managed()

        self._streams.submit(stream, NodeType.COPY, copy)

    def serve(self, call: Call) -> Reply:
        self._clocks.arrive(call)
        if call.name in _OUR_OWN:
            reply = self._serve_own(call)
        elif call.name.startswith("cublas"):
            reply = self._serve_blas(call)
        else:
            reply = self._serve_cuda(call)
        self._watch.update()
        return reply

    def _add_unit(self, address: int, size: int) -> None:
        unit = Unit.unpacked(self._process.read(address, size).tobytes())
        self._units.by_handle[address] = unit
        for file, text in unit.texts.items():
            if unit.compiler and (file == unit.file or "__global__" in text):
                self._reports.found(*doubts_about(unit.text_of(file) or ""))

    def _serve_own(self, call: Call) -> Reply:
        """Serve a call from include/shim.c. These are not CUDA's, so no fault touches them."""
        match call.name:
            case "loaded":
                self._watch.set_address(call.words[1])
            case "unit":
                self._add_unit(*call.words)
            case "kernel":  # the symbol comes in place of a file's name
                self._kernels.add_kernel(call.words[0], call.words[1], call.site.file)
            case "variable":
                unit, twin, is_managed = call.words
                self._kernels.add_variable(unit, twin, bool(is_managed), call.site.file)
            case "registered" | "link":
                self._kernels.place_variables(has_all_units=call.name == "link")
            case "touch":
                self._watch.touched(*call.words)
            case "clock":
                if self._clocks.has_timed_work:
                    self._say_estimated()
                    self._device.host.say_once(
                        "The host's clocks add its own work, as measured on this CPU."
                    )
                return Reply(seconds=self._clocks.correction())
        return Reply()

    def _serve_blas(self, call: Call) -> Reply:
        if self._is_fault_known:
            return Reply(Status.EXECUTION_FAILED)
        wait_before = self._device.queues.last_wait
        status, value = self._blas.serve(call)
        has_waited = self._device.queues.last_wait is not wait_before
        self._clocks.note_job(has_waited)
        if has_waited:
            self._after_wait()
        return Reply(status, value)

    def _serve_cuda(self, call: Call) -> Reply:
        self._kernels.place_variables(has_all_units=True)
        if call.name in ("cudaGetLastError", "cudaPeekAtLastError"):
            reply = _reply(self._last_error)
            self._unchecked = None
            if call.name == "cudaGetLastError":
                self._last_error = None
            return reply
        try:
            error, value = self._attempt(call)
        except NotReady:
            return _reply(Code.NOT_READY)
        self._last_error = error or self._last_error
        return _reply(error, value)

    def _attempt(self, call: Call) -> tuple[Code | None, int]:
        """Return the call's error and its value. After a fault, every call fails, as on a GPU."""
        if self._is_fault_known and call.name != "cudaDeviceReset":
            return self._fault, 0
        if self._fault and call.name in _LAUNCHES:
            return None, 0
        name = call.name
        if name not in self._servers:
            name = name.removesuffix("Async").removesuffix("2D").removesuffix("3D")
        wait_before = self._device.queues.last_wait
        try:
            if name in _UNSAFE_IN_A_CAPTURE:
                self._streams.captures.forbid(is_ever_allowed=True)
            value = self._servers[name](*call.words)
        except Refused as refusal:
            self._tell_of(refusal, call)
            return refusal.code, 0
        except Error as error:
            if error.finding is None:
                raise
            self._reports.say(f"Error: {describe(error.finding, CUDA_C)}")
            self._fault = error.code  # the program learns of it when it next waits
            return None, 0
        has_waited = self._device.queues.last_wait is not wait_before
        if name in _QUEUE_A_JOB:
            self._clocks.note_job(has_waited)
        if not has_waited:
            return None, value or 0
        self._after_wait()
        return self._fault, value or 0

    def _after_wait(self) -> None:
        """The host now sees what kernels have printed, and learns of their fault."""
        self._device.host.show("".join(self._kernels.printed))
        self._kernels.printed.clear()
        self._is_fault_known = self._has_fault()

    def _tell_of(self, refusal: Refused, call: Call) -> None:
        name = call.name if call.name.startswith("cuda") else "this call"
        if call.name == "launch":
            name = "the launch"
            self._unchecked = self._reports.line()
        failure = f"{name} fails with `{refusal.code.text}`: {refusal.words.what}"
        self._reports.at(self._reports.line(), failure, refusal.words.mend)

    def after_exit(self) -> None:
        if self._unchecked:
            self._reports.at(
                self._unchecked,
                "nobody checked this launch, so on a GPU it would fail in silence.",
                "After each launch, test what cudaGetLastError() returns.",
            )
        if text := "".join(self._kernels.printed):
            self._reports.say(
                f"Warning: what a kernel printed ({text.splitlines()[0][:40]!r}) is lost, as on a "
                "GPU: the program ended before it waited. Call cudaDeviceSynchronize() first."
            )
        if not self._fault:  # after a fault, the program could not have read its results
            self._device.end_work()
