// The payload is a header's dictionary, a newline and the data. Its length is
// filled in here, so that a mutation may change it.
#include "skerry/test/fuzz/Harness.h"

#include "skerry/tools/formats/Npy.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  skerry::fuzz::Input input(data, size);
  llvm::StringRef payload = input.payload();
  std::string magic = skerry::formats::npyMagic.str();
  size_t length = payload.find('\n') + 1;
  std::string versionAndLength = {1, 0, static_cast<char>(length),
                                  static_cast<char>(length >> 8)};
  input.check(magic + versionAndLength + payload.str());
  input.check(magic + payload.str());
  return 0;
}
