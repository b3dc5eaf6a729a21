/* Skerry's direct solvers, for generated code only. They are a library of their
 * own, libSkerrySolvers, which only a program that solves needs.
 *
 * The functions follow the rules of Runtime.h for a frame. */
#ifndef SKERRY_RUNTIME_SOLVERS_H
#define SKERRY_RUNTIME_SOLVERS_H

#include "skerry/runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The cells of a matrix that count. A unit triangle has ones on the diagonal.
 */
typedef enum SkerryStructure {
  SKERRY_GENERAL,
  SKERRY_LOWER,
  SKERRY_UPPER,
  SKERRY_UNIT_LOWER,
  SKERRY_UNIT_UPPER
} SkerryStructure;

typedef struct SkerryFactors SkerryFactors;

/* Factors `count` matrices of `size` rows and columns, whose `values` follow
 * each other. They are dense, or all on one CSR `pattern`, which then keeps the
 * analysis. The parts of an element are f32 or f64. Fails if one is singular.
 */
SKERRY_API SkerryFactors *
skerrySolverFactor(SkerryFrame *frame, const char *where, const void *values,
                   int64_t element, int64_t count, int64_t size,
                   SkerryPattern *pattern, int64_t structure);

/* For each matrix A, the X for which A X, or with `adjoint` A^H X, is the next
 * `size` by `columns` elements of `rhs`. */
SKERRY_API const void *skerrySolverSolve(SkerryFrame *frame, const char *where,
                                         SkerryFactors *factors,
                                         const void *rhs, int64_t columns,
                                         int64_t adjoint);

#ifdef __cplusplus
}
#endif

#endif /* SKERRY_RUNTIME_SOLVERS_H */
