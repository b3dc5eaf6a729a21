// The payload is an archive, or else a list of members to pack into one, since
// checksums would turn away nearly every mutation of an array.
#include "skerry/test/fuzz/Harness.h"

#include "skerry/tools/formats/Compression.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace skerry;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz::Input input(data, size);
  if (input.payload().starts_with("PK")) {
    input.check(input.payload());
    return 0;
  }

  std::vector<formats::ZipEntry> members;
  llvm::StringSet<> names;
  for (llvm::StringRef member : llvm::split(input.payload(), "<member>")) {
    auto [name, content] = member.split('=');
    if (!name.empty() && llvm::all_of(name, llvm::isPrint) &&
        names.insert(name).second)
      members.push_back({name.str(), content.str(), {}});
  }
  if (!members.empty())
    input.check(fuzz::capture([&](llvm::raw_fd_ostream &os) {
      return formats::writeZip(os, members);
    }));
  return 0;
}
