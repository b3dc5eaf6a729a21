// The payload is the file: text, or gzipped text.
#include "skerry/test/fuzz/Harness.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  skerry::fuzz::Input input(data, size);
  input.check(input.payload());
  return 0;
}
