/* The C API, from C. It exits with 1 at the first check that fails. */
#include "skerry/codegen/Compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(int holds, const char *what, int line) {
  if (holds)
    return;
  fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, line, what);
  exit(1);
}

static void checkError(SkerryError *error, SkerryStatus status,
                       const char *part, int line) {
  const char *message = skerryErrorMessage(error);
  check(skerryErrorStatus(error) == status && strstr(message, part),
        error ? message : "no error came", line);
  skerryErrorRelease(error);
}

#define CHECK(condition) check(condition, #condition, __LINE__)
#define SUCCEEDS(call) checkError(call, SKERRY_OK, "", __LINE__)
#define FAILS(call, status, part) checkError(call, status, part, __LINE__)

static const char program[] =
    "!A = tensor<2x?xf32, #skerry.coo<i32>>\n"
    "func.func @energy(%a: !A) -> tensor<f32> {\n"
    "  %squares = skerry.square(%a) : !A\n"
    "  %sum = skerry.reduce_sum(%squares) : (!A) -> tensor<f32>\n"
    "  return %sum : tensor<f32>\n"
    "}";

static SkerryFunction *compileWithGradient(void) {
  const int64_t gradient = 0;
  const SkerryCompileOptions options = {
      .size = sizeof options, .gradient = &gradient, .gradientCount = 1};
  SkerryFunction *function;
  SUCCEEDS(skerryCompile(program, strlen(program), &options, &function));
  return function;
}

static void testSignature(const SkerryFunction *function) {
  int64_t count;
  const SkerryType *types = skerryFunctionArguments(function, &count);
  CHECK(count == 1 && types[0].format == SKERRY_COO && types[0].rank == 2);
  CHECK(types[0].shape[0] == 2 && types[0].shape[1] == SKERRY_DYNAMIC);
  types = skerryFunctionResults(function, &count);
  CHECK(count == 2 && types[0].element == SKERRY_F32 && types[0].rank == 0);
  CHECK(types[1].format == SKERRY_COO && types[1].index == SKERRY_I32);
}

/* One pattern serves new values, which are in the caller's unsorted order. */
static void testCalls(const SkerryFunction *function) {
  const int32_t rows[] = {1, 0, 1}, columns[] = {4, 2, 0};
  const SkerryIndices indices = {.format = SKERRY_COO,
                                 .index = SKERRY_I32,
                                 .rank = 2,
                                 .shape = {2, 5},
                                 .count = 3,
                                 .coordinates = {rows, columns}};
  SkerryPattern *pattern;
  SUCCEEDS(
      skerryPatternCreate(NULL, &indices, SKERRY_COO, SKERRY_I32, &pattern));
  for (int scale = 1; scale <= 2; ++scale) {
    const float values[] = {1.0F * scale, 2.0F * scale, 3.0F * scale};
    float slopes[3];
    SkerryTensor *a, *results[2];
    SUCCEEDS(
        skerryTensorCreate(NULL, pattern, SKERRY_F32, 0, NULL, values, 0, &a));
    SUCCEEDS(skerryFunctionCall(function, NULL, &a, 1, results, 2));
    CHECK(*(float *)skerryTensorData(results[0]) == 14 * scale * scale);
    CHECK(skerryTensorPattern(results[1]) == pattern);
    SUCCEEDS(skerryTensorCopyAsGiven(NULL, results[1], pattern, slopes));
    for (int i = 0; i < 3; ++i)
      CHECK(slopes[i] == 2 * values[i]);
    skerryTensorRelease(results[1]);
    skerryTensorRelease(results[0]);
    skerryTensorRelease(a);
  }
  skerryPatternRelease(pattern);
}

static void testBadCalls(const SkerryFunction *function) {
  const float value = 1;
  SkerryTensor *scalar, *none = NULL;
  SUCCEEDS(
      skerryTensorCreate(NULL, NULL, SKERRY_F32, 0, NULL, &value, 0, &scalar));
  SkerryTensor *results[2] = {scalar, scalar};
  const SkerryStatus invalid = SKERRY_INVALID_INPUT;
  FAILS(skerryFunctionCall(function, NULL, &scalar, 1, results, 2), invalid,
        "tensor<f32>");
  CHECK(!results[0] && !results[1]);
  FAILS(skerryFunctionCall(function, NULL, &none, 1, results, 2), invalid,
        "null");
  FAILS(skerryFunctionCall(function, NULL, NULL, 1, results, 2), invalid,
        "arguments is null");
  FAILS(skerryFunctionCall(function, NULL, &scalar, 0, results, 2), invalid,
        "'energy' has 1 argument, but the call has 0");
  FAILS(skerryFunctionCall(function, NULL, &scalar, 1, results, 1), invalid,
        "'energy' has 2 results, but the call has 1");
  FAILS(skerryFunctionCall(NULL, NULL, &scalar, 1, results, 2), invalid,
        "function is null");
  skerryTensorRelease(scalar);
}

static void countErrors(void *state, const SkerryDiagnostic *diagnostic) {
  CHECK(diagnostic->severity == SKERRY_ERROR);
  CHECK(strcmp(diagnostic->file, "model.mlir") == 0);
  CHECK(diagnostic->line == 3 && diagnostic->column > 1);
  CHECK(strstr(diagnostic->message, "expected") != NULL);
  ++*(int *)state;
}

static void testBadCompilations(void) {
  int errors = 0;
  SkerryCompileOptions options = {.size = sizeof options,
                                  .name = "model.mlir",
                                  .diagnose = countErrors,
                                  .diagnoseState = &errors};
  SkerryFunction *function = (SkerryFunction *)&errors;
  const size_t cut = strstr(program, "(%a) : !A") - program;
  FAILS(skerryCompile(program, cut, &options, &function),
        SKERRY_INVALID_PROGRAM, "model.mlir:3:");
  CHECK(errors == 1 && !function);

  options.cpu = "z80";
  FAILS(skerryCompile("", 0, &options, &function), SKERRY_INVALID_INPUT, "z80");
  options.flags = 1 << 20;
  FAILS(skerryCompile("", 0, &options, &function), SKERRY_UNSUPPORTED, "newer");
  options.size = 0;
  FAILS(skerryCompile("", 0, &options, &function), SKERRY_INVALID_INPUT,
        "size");
  FAILS(skerryCompile(NULL, 1, NULL, &function), SKERRY_INVALID_INPUT, "null");
  FAILS(skerryCompile("", 0, NULL, NULL), SKERRY_INVALID_INPUT, "null");
  FAILS(skerryCompile(NULL, 0, NULL, &function), SKERRY_INVALID_PROGRAM,
        "no public function");
}

static void testImage(void) {
  SkerryFunction *function = compileWithGradient();
  size_t bytes;
  const void *image = skerryFunctionImage(function, &bytes);
  /* At an odd address, as it may be inside a cache's file. */
  char *block = malloc(bytes + 1), *copy = memcpy(block + 1, image, bytes);
  skerryFunctionRelease(function);

  for (size_t at = 0; at < bytes; at += 1 + at / 8) {
    FAILS(skerryFunctionLoad(copy, at, &function), SKERRY_INVALID_INPUT,
          "damaged");
    copy[at] ^= 1;
    FAILS(skerryFunctionLoad(copy, bytes, &function), SKERRY_INVALID_INPUT,
          "damaged");
    copy[at] ^= 1;
  }
  SUCCEEDS(skerryFunctionLoad(copy, bytes, &function));
  free(block);
  testSignature(function);
  testCalls(function);
  skerryFunctionRelease(function);
}

static void testIdentity(void) {
  char first[SKERRY_IDENTITY_BYTES], second[SKERRY_IDENTITY_BYTES];
  SUCCEEDS(skerryCompilerIdentity(NULL, first));
  SUCCEEDS(skerryCompilerIdentity("native", second));
  CHECK(strcmp(first, second) == 0 && strstr(first, skerryVersion()) == first);
  SUCCEEDS(skerryCompilerIdentity("x86-64", second));
  CHECK(strcmp(first, second) != 0);
  FAILS(skerryCompilerIdentity("z80", second), SKERRY_INVALID_INPUT, "z80");
}

int main(void) {
  SkerryFunction *function = compileWithGradient();
  skerryFunctionRetain(function);
  skerryFunctionRelease(function);
  testSignature(function);
  testCalls(function);
  testBadCalls(function);
  skerryFunctionRelease(function);
  skerryFunctionRelease(NULL);
  testBadCompilations();
  testImage();
  testIdentity();
  return 0;
}
