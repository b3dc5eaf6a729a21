/* Prints relu(A x), for A = [1 0 2; 0 -3 0; 4 0 5] and x = [1 2 3]. */
#include "model.h"

#include <stdio.h>

int main(void) {
  const int32_t offsets[] = {0, 2, 3, 5}, columns[] = {0, 2, 1, 0, 2};
  const float entries[] = {1, 2, -3, 4, 5}, x[] = {1, 2, 3};
  const int64_t length = 3;
  const SkerryIndices indices = {.format = SKERRY_CSR,
                                 .index = SKERRY_I32,
                                 .rank = 2,
                                 .shape = {3, 3},
                                 .count = 5,
                                 .offsets = offsets,
                                 .coordinates = {NULL, columns}};

  SkerryPattern *pattern = NULL;
  SkerryTensor *arguments[model_predict_arguments] = {NULL}, *y = NULL;
  SkerryError *error =
      skerryPatternCreate(NULL, &indices, SKERRY_CSR, SKERRY_I32, &pattern);
  if (!error)
    error = skerryTensorCreate(NULL, pattern, SKERRY_F32, 0, NULL, entries, 0,
                               &arguments[0]);
  if (!error)
    error = skerryTensorCreate(NULL, NULL, SKERRY_F32, 1, &length, x, 0,
                               &arguments[1]);
  if (!error)
    error = model_predict(NULL, arguments, &y);

  if (error) {
    fprintf(stderr, "%s\n", skerryErrorMessage(error));
  } else {
    const float *values = skerryTensorData(y);
    printf("%g %g %g\n", values[0], values[1], values[2]);
  }

  const int failed = error != NULL;
  skerryErrorRelease(error);
  skerryTensorRelease(y);
  skerryTensorRelease(arguments[1]);
  skerryTensorRelease(arguments[0]);
  skerryPatternRelease(pattern);
  return failed;
}
