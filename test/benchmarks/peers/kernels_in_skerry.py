"""The sparse kernels in Skerry, from either of their programs."""

import skerry


def make_forms(problem):
    a, *dense = problem.operands
    a = skerry.SparseTensor(a)

    def make_call(body):
        function = skerry.compile(problem.program(body))

        def call():
            result = function(a, *dense)
            return [result.values if problem.gives_sparse else result]

        return call

    return {"linalg": make_call(problem.linalg), "ops": make_call(problem.ops)}
