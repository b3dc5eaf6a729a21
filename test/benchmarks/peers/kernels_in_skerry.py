"""The sparse kernels in Skerry, from either of their programs."""

import skerry


def make_forms(problem, from_linalg=False):
    function = skerry.compile(problem.program(problem.linalg if from_linalg else problem.ops))
    a, *dense = problem.operands
    a = skerry.SparseTensor(a)

    def call():
        result = function(a, *dense)
        return [result.values if problem.gives_sparse else result]

    return {"program": call}
