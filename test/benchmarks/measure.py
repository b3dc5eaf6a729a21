"""Times a row in several processes that take turns."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
from expected import expected_files

SKERRY = "Skerry"
PEERS = {
    "Eigen": "in_eigen",
    "PyTorch": "in_torch",
    "torch.compile": "in_inductor",
    "JAX": "in_jax",
    "SciPy": "in_scipy",
    "Paddle": "in_paddle",
    "MKL": "in_mkl",
    "GraphBLAS": "in_graphblas",
}
FLAGS = Path("/proc/cpuinfo").read_text().split()
HOST = "AVX-512" if "avx512f" in FLAGS else "AVX2" if "avx2" in FLAGS else "SSE"
#: For each instruction set that this machine can run, what holds the libraries to it.
INSTRUCTION_SETS = {HOST: {"SKERRY_CPU": "native"}}
if HOST == "AVX-512":
    INSTRUCTION_SETS["AVX2"] = {
        "SKERRY_CPU": "haswell",
        "ATEN_CPU_CAPABILITY": "avx2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "OPENBLAS_CORETYPE": "Haswell",
        "TORCHINDUCTOR_CPP_MARCH": "haswell",
        "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    }
THREADS = 2
# A form that is this many times slower than the best of its kind gets no more turns.
FAR_BEHIND = 1.5
# Peers reuse freed memory, in huge pages, as Skerry's pool does.
REUSE_MEMORY = {
    "MALLOC_TRIM_THRESHOLD_": str(1 << 40),
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_ARENA_MAX": "1",
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}


class Process:
    """A worker.py, which is stopped between requests so that none of its threads spin."""

    def __init__(self, library, build, cache, instructions=HOST, threads=THREADS):
        self.library, self.child = library, None
        self.log = Path(cache, f"{library}.log")
        self.environment = os.environ | {
            "BENCHMARK_BUILD": str(build),
            "GRAPHBLAS_CACHE_PATH": str(Path(cache, "graphblas")),
            "JAX_PLATFORMS": "cpu",
            "OMP_NUM_THREADS": str(threads),
            "PYTHONPATH": str(Path(build, "python")),
            "SKERRY_CACHE_DIR": "",
            "SKERRY_NUM_THREADS": str(threads),
            "TORCHINDUCTOR_CACHE_DIR": str(Path(cache, "inductor")),
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
        }
        self.environment |= INSTRUCTION_SETS[instructions]
        # NumPy only checks Skerry's results, and its threads would spin for long after that.
        self.environment |= {"OPENBLAS_NUM_THREADS": "1"} if library == SKERRY else REUSE_MEMORY

    def start(self):
        script, module = Path(__file__).with_name("worker.py"), PEERS.get(self.library, "in_skerry")
        with self.log.open("w") as log:
            self.child = subprocess.Popen(
                [sys.executable, script, module],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=self.environment,
                text=True,
            )

    def close(self):
        if self.child:
            self.child.kill()
            self.child.communicate()
            self.child = None

    def ask(self, request, **arguments):
        if not self.child:
            self.start()
        self.child.send_signal(signal.SIGCONT)
        with suppress(BrokenPipeError):
            os.write(self.child.stdin.fileno(), json.dumps([request, arguments]).encode() + b"\n")
        if answer := self.child.stdout.readline():
            self.child.send_signal(signal.SIGSTOP)
            return json.loads(answer)
        status = self.child.wait()
        self.close()
        if status == -signal.SIGPROF:
            return {"failed": "its first call took too long"}
        if status < 0:
            return {"failed": f"it died of {signal.Signals(-status).name}"}
        return {"failed": "".join(self.log.read_text().splitlines()[-1:])}

    def select(self, row, inputs):
        return self.ask("select", row=row.name, inputs=asdict(inputs))

    def prepare(self, row, inputs):
        """A record for each form that applies. One that cannot be timed says why it `failed`."""
        records = {}
        limit = {SKERRY: 60, "torch.compile": 300}.get(self.library, 15)
        while True:
            selected = self.select(row, inputs)
            if "failed" in selected:
                sys.exit(f"{self.library} cannot run: {selected['failed']}")
            for form, own in selected["forms"].items():
                if "failed" in records.get(form, {}):
                    continue
                lenient = own and self.library != SKERRY
                if answer := self.ask("prepare", form=form, lenient=lenient, cpu_seconds=limit):
                    known = {"library": self.library, "version": selected["version"], "own": own}
                    records[form] = known | {"form": form, "ms": []} | answer
                if not self.child:
                    break  # A new process must prepare the earlier forms again.
            else:
                self.ask("release")
                return list(records.values())


def drop_far_behind(turns, factor):
    peers = [record for _, record in turns if record["library"] != SKERRY]

    def stays(record):
        # MKL has a column of its own.
        kind = [other for other in peers if record["library"] != "MKL" or other["library"] == "MKL"]
        rivals = [min(other["ms"]) for other in kind if other["own"] or not record["own"]]
        return record["library"] == SKERRY or min(record["ms"]) <= factor * min(rivals)

    return [(process, record) for process, record in turns if stays(record)]


def measure(cases, rounds):
    """The records of each (process, row, inputs), with one time for each round that it ran."""
    turns = []
    for process, row, inputs in cases:
        expected_files(row, inputs)
        turns += [(process, record) for record in process.prepare(row, inputs)]
    return take_turns(turns, rounds)


def take_turns(turns, rounds):
    """Times each pair of a process and a record of one of its forms."""
    records = [record for _, record in turns]
    for round in range(rounds):
        for process, record in turns[:: -1 if round % 2 else 1]:
            if "failed" not in record:
                answer = process.ask("time", form=record["form"])
                record["ms"].append(answer.pop("ms", None))
                record |= answer
        turns = [(process, record) for process, record in turns if "failed" not in record]
        # One bad turn, on a shared machine, should not drop a close rival.
        turns = drop_far_behind(turns, FAR_BEHIND if round else 2 * FAR_BEHIND)
    return records


def measure_case(processes, case, scale, rounds):
    """A case of the sweep, in Skerry and in NumPy. Only a close one gets more than one round."""
    forms = [
        {"library": process.library, "own": True, "ms": []}
        | process.ask("prepare_case", case=case.name, scale=scale, check=process.library == SKERRY)
        for process in processes
    ]
    for _ in range(rounds * all("failed" not in form for form in forms)):
        for process, form in zip(processes, forms, strict=True):
            form["ms"].append(process.ask("time", form="case", turn=0.01)["ms"])
        if min(forms[0]["ms"]) < min(forms[1]["ms"]):
            break
    return forms


def measure_program(rivals, section, problem, rounds):
    """A whole program. Each rival is a name, a process, the end of its module's name and options.

    The results must be those of the first, which is Skerry.
    """
    turns = []
    for name, process, library, options in rivals:
        answer = process.ask(
            "prepare_program", section=section, library=library, problem=problem, options=options
        )
        known = {"library": name, "own": True, "peak_bytes": answer.get("peak_bytes")}
        if "failed" in answer:
            turns.append((process, known | {"form": "any", "ms": []} | answer))
        for form, sums in answer.get("sums", {}).items():
            turns.append((process, known | {"form": form, "ms": [], "sums": sums}))
            # On several threads, spconv's results vary a little from call to call.
            tolerance = 3e-3 if name == "spconv" else 1e-4
            if not np.allclose(sums, turns[0][1].get("sums", sums), tolerance):
                turns[0][1]["failed"] = f"its results are not {name}'s, {sums}"
    return take_turns(turns, rounds)
