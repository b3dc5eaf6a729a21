"""The benchmark's sections. Each yields a name and a record for every line of its table."""

import json
import subprocess
import tempfile
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from expected import WrongResult, compare, expected_files
from grids import GRIDS, make_problem
from inputs import central, load
from kernels import KERNELS
from long_programs import long_program
from measure import HOST, SKERRY, THREADS, Process, measure, measure_case, measure_program
from models import MODELS
from rows import FORMS, MAIN, PRODUCTS, ROWS, SCIENCE
from steps import STEPS
from sweep import CASES

COMPUTE_BOUND = ["asinh", "chain+g", "rank_loss+g", "window+g", "f64 chain+g", "layer"]
SCALED = ["chain+g", "rank_loss+g", "sum 0", "window+g", "rows add+g", "cells set+g"]
SCALED += ["transpose+g", "row sum+g", "spmm+g", "attention+g"]


def size(tensor, with_pattern=False):
    if not sp.issparse(tensor):
        return tensor.nbytes
    pattern = [tensor.indices, tensor.indptr] if with_pattern else []
    return sum(part.nbytes for part in [tensor.data, *pattern])


def tensors_of(row, inputs):
    return [*map(inputs.__getitem__, row.parameters), *map(load, expected_files(row, inputs))]


def traffic(row, inputs):
    """The bytes of values that a row cannot help reading or writing."""
    first, *rest = tensors_of(row, inputs)
    return sum(map(size, [first[central(first.shape)] if row.work == "slice" else first, *rest]))


class Sections:
    def __init__(self, options, inputs, instructions=HOST):
        self.options, self.inputs, self.instructions = options, inputs, instructions
        self.processes = {}

    def process(self, library, **settings):
        key = library, *settings.items()
        if key not in self.processes:
            self.processes[key] = Process(
                library, self.options.build, self.inputs.cache, self.instructions, **settings
            )
        return self.processes[key]

    def close(self):
        for process in self.processes.values():
            process.close()

    def chosen(self, rows, default=None):
        """--only chooses among all of `rows`."""
        if self.options.only:
            return [row for row in rows if self.options.only.search(row.name)]
        return [row for row in rows if default is None or row.name in default]

    def beside_peers(self, row):
        cases = [(self.process(name), row, self.inputs) for name in [SKERRY, *self.options.peers]]
        return {"forms": measure(cases, self.options.rounds)}

    def bandwidth(self):
        """The GB/s at which Eigen adds up 512 MiB, or None without Eigen."""
        if "Eigen" not in self.options.peers or self.instructions != HOST:
            return None
        row, inputs = (
            ROWS["sum all"],
            replace(self.inputs, scale=8 * self.inputs.scale, matrix=None),
        )
        (record,) = measure([(self.process("Eigen"), row, inputs)], self.options.rounds)
        return traffic(row, inputs) / min(record["ms"]) / 1e6

    def rows(self):
        bandwidth = self.bandwidth()
        for row in self.chosen(MAIN):
            if row.is_sparse or not self.inputs.matrix:
                record = self.beside_peers(row)
                if bandwidth:
                    record |= {"bytes": traffic(row, self.inputs), "bandwidth": bandwidth}
                yield row.name, record

    def products(self):
        for row in self.chosen(PRODUCTS):
            if row.is_sparse or not self.inputs.matrix:
                yield row.name, self.beside_peers(row)

    def sweep(self):
        processes = self.process(SKERRY), self.process("SciPy")
        for case in self.chosen(CASES.values()):
            forms = measure_case(processes, case, self.inputs.scale, self.options.rounds)
            yield case.name, {"forms": forms}

    def names(self, known):
        return [name for name in known if not self.options.only or self.options.only.search(name)]

    def rival(self, name, library, **options):
        return name, self.process(name), library, options

    def steps(self):
        for name in self.names(STEPS):
            rivals = [self.rival(SKERRY, "skerry")]
            # The larger table is there to be compared with the smaller one.
            for peer in {"PyTorch", "torch.compile"} & set(
                self.options.peers * ("20M" not in name)
            ):
                rivals.append(self.rival(peer, "torch", compiled=peer != "PyTorch"))
            problem = name, self.inputs.scale
            yield name, {"forms": measure_program(rivals, "steps", problem, self.options.rounds)}
        self.close()

    def grids(self):
        rivals = [self.rival(SKERRY, "skerry")]
        if "PyTorch" in self.options.peers:
            apart = self.process("PyTorch", threads=THREADS)
            rivals += [self.rival("PyTorch", "torch"), ("spconv", apart, "spconv", {})]
        square = ROWS["square"]
        (dense,) = measure([(self.process(SKERRY), square, self.inputs)], self.options.rounds)
        rate = 2 * len(square.load(self.inputs)[0]) ** 3 / np.median(dense["ms"])
        for name in self.names(GRIDS):
            problem = name, self.inputs.scale, self.options.scan
            forms = measure_program(rivals, "grids", problem, self.options.rounds)
            operations = make_problem(*problem).operations
            yield name, {"forms": forms, "dense_ms": operations and operations / rate}
        self.close()

    def models(self):
        for name in self.names(MODELS):
            backends = {SKERRY: "skerry", "PyTorch": None, "torch.compile": "inductor"}
            rivals = [
                self.rival(library, "torch", backend=backend)
                for library, backend in backends.items()
                if library in (SKERRY, *self.options.peers)
            ]
            problem = name, self.inputs.scale, self.options.graph
            self.close()  # for the sake of the peak memory
            yield name, {"forms": measure_program(rivals, "models", problem, self.options.rounds)}
        self.close()

    def kernels(self):
        rivals = [
            (SKERRY, self.process(SKERRY, threads=1), "skerry", {}),
            ("sparsifier", self.process("SciPy"), "sparsifier", {}),
        ]
        for name in self.names(KERNELS):
            problem = name, self.inputs.scale
            yield name, {"forms": measure_program(rivals, "kernels", problem, self.options.rounds)}
        self.close()

    def science(self):
        for row in self.chosen(SCIENCE):
            yield row.name, self.beside_peers(row)

    def forms(self):
        for row in self.chosen(FORMS):
            yield row.name, self.beside_peers(row)

    def size(self):
        large = replace(self.inputs, scale=10 * self.inputs.scale)
        other = Process(SKERRY, self.options.build, self.inputs.cache)
        for row in self.chosen([row for row in MAIN if not row.from_python], SCALED):
            cases = [(self.process(SKERRY), row, self.inputs), (other, row, large)]
            yield row.name, {"forms": measure(cases, self.options.rounds)}
        other.close()

    def threads(self):
        processes = self.process(SKERRY, threads=1), self.process(SKERRY)
        for row in self.chosen(ROWS.values(), COMPUTE_BOUND):
            cases = [(process, row, self.inputs) for process in processes]
            yield row.name, {"forms": measure(cases, self.options.rounds)}

    def memory(self):
        row, process = ROWS["attention+g"], self.process(SKERRY)
        tensors = sum(size(x, with_pattern=True) for x in tensors_of(row, self.inputs))
        process.close()
        # A tiny call first, so that the idle process holds the compiler and the threads.
        (record,) = measure([(process, row, replace(self.inputs, scale=0.001))], rounds=0)
        if "failed" not in record:
            process.select(row, self.inputs)
            record = process.ask("resident", form=record["form"])
        yield row.name, record | {"tensor_bytes": tensors}

    def call(self):
        program = self.options.build / "test/benchmarks/small-call"
        text = ROWS["small chain+g"].program(shape=None)
        lines = subprocess.check_output([program, text, str(self.options.rounds)]).splitlines()
        yield "chain+g on 1,000 entries", {"rounds": [*map(json.loads, lines)]}

    def compile(self):
        a = np.random.default_rng(0).standard_normal((256, 256), np.float32)
        for length in [200, 2000]:
            text, want = long_program(length, a)
            with tempfile.TemporaryDirectory() as folder:
                np.save(f"{folder}/a.npy", a)
                command = [self.options.build / "bin/skerry", "bench", "-", f"{folder}/a.npy"]
                command += ["--json", "--repeat=1", "-o", folder]
                record = {}
                try:
                    for key, flags in {"forward": [], "gradient": ["--grad=0"]}.items():
                        output = subprocess.check_output([*command, *flags], input=text.encode())
                        compare(np.load(f"{folder}/result0.npy"), want, 1e-3)
                        record[key] = json.loads(output)
                except (subprocess.CalledProcessError, WrongResult) as error:
                    record = {"failed": str(error)}
            yield f"{length:,} ops", record
