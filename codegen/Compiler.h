/* Compiles programs at run time and calls them, in plain C. Tensors, contexts
 * and errors are those of Runtime.h, whose conventions hold here too.
 *
 * The ABI only grows. Every function may be called from many threads at once.
 */
#ifndef SKERRY_CODEGEN_COMPILER_H
#define SKERRY_CODEGEN_COMPILER_H

#include "skerry/runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The loaded library's release, as "MAJOR.MINOR.PATCH". */
SKERRY_API const char *skerryVersion(void);

typedef enum SkerrySeverity {
  SKERRY_NOTE, /* more on the diagnostic before it */
  SKERRY_WARNING,
  SKERRY_ERROR
} SkerrySeverity;

/* It and its strings last until the callback returns. */
typedef struct SkerryDiagnostic {
  SkerrySeverity severity;
  /* As the program's own loc(...) says, or else the place in its text. `line`
   * and `column` count from 1, and are 0 where unknown. */
  const char *file;
  int64_t line, column;
  const char *message;
} SkerryDiagnostic;

typedef enum SkerryCompileFlags {
  SKERRY_NO_FUSE = 1,    /* gives each op its own kernel */
  SKERRY_DEBUG_NANS = 2, /* a NaN in a result fails, at the op that made it */
  SKERRY_PROFILE = 4     /* times the steps, for skerryWatchSteps */
} SkerryCompileFlags;

/* Start from zeros, which select the defaults. */
typedef struct SkerryCompileOptions {
  size_t size; /* sizeof(SkerryCompileOptions), which may grow */
  /* What messages call the program. */
  const char *name;
  /* The function to compile. The default is the only public one, or `main`. */
  const char *entry;
  /* LLVM's name of a CPU that this one can stand in for, or "native".
   */
  const char *cpu;
  /* Positions of arguments whose gradients follow the function's results. */
  const int64_t *gradient;
  int64_t gradientCount;
  int64_t flags; /* SkerryCompileFlags */
  /* Gets each diagnostic, on the calling thread. */
  void (*diagnose)(void *state, const SkerryDiagnostic *diagnostic);
  void *diagnoseState;
} SkerryCompileOptions;

/* Machine code with its signature. It is immutable. */
typedef struct SkerryFunction SkerryFunction;

/* Compiles MLIR text or bytecode, which needs no terminator and is not kept.
 * Null options select the defaults. If the program is refused, the error's
 * message holds every diagnostic. Bytecode must come from a trusted source.
 *
 * If it is cancelled (see SkerryCancellation), it returns at once. The thread
 * that did the work ends, and frees its memory, after the pass that it is in.
 */
SKERRY_API SkerryError *skerryCompile(const void *program, size_t bytes,
                                      const SkerryCompileOptions *options,
                                      SkerryFunction **result);
SKERRY_API void skerryFunctionRetain(SkerryFunction *function);
/* The last release frees the code. Its results stay valid. */
SKERRY_API void skerryFunctionRelease(SkerryFunction *function);

/* Arrays of `*count` types, which live as long as the function. */
SKERRY_API const SkerryType *
skerryFunctionArguments(const SkerryFunction *function, int64_t *count);
SKERRY_API const SkerryType *
skerryFunctionResults(const SkerryFunction *function, int64_t *count);

/* Checks the counts and the arguments' types, and runs the function. The caller
 * keeps the arguments, and owns the results, which are null after a failure. */
SKERRY_API SkerryError *
skerryFunctionCall(const SkerryFunction *function, SkerryContext *context,
                   SkerryTensor *const *arguments, int64_t argumentCount,
                   SkerryTensor **results, int64_t resultCount);

/* The function as `*bytes` bytes for a cache, which live as long as it does. */
SKERRY_API const void *skerryFunctionImage(const SkerryFunction *function,
                                           size_t *bytes);
/* Makes a function from an image, which is not kept, without compiling. A
 * damaged image is SKERRY_INVALID_INPUT; one from another build, or for
 * instructions that this CPU lacks, is SKERRY_UNSUPPORTED. An image is machine
 * code, so it must come from a trusted source. */
SKERRY_API SkerryError *skerryFunctionLoad(const void *image, size_t bytes,
                                           SkerryFunction **result);

#define SKERRY_IDENTITY_BYTES 64

/* Writes a terminated string, fit for a file name, that changes whenever this
 * build of Skerry or the target does. With the program and the other options,
 * it makes a cache's key. A null `cpu` is "native". */
SKERRY_API SkerryError *
skerryCompilerIdentity(const char *cpu, char identity[SKERRY_IDENTITY_BYTES]);

#ifdef __cplusplus
}
#endif

#endif /* SKERRY_CODEGEN_COMPILER_H */
