// Gzip files and zip archives, through zlib and libzip.
#pragma once

#include "skerry/tools/formats/Array.h"
#include "skerry/tools/formats/Formats.h"

#include <memory>
#include <vector>

struct zip;

namespace skerry::formats {

/// Fills `buffer` with a stream's next bytes, or some of it. Returns how many,
/// and 0 at the end.
using Stream = llvm::function_ref<llvm::Expected<size_t>(
    llvm::MutableArrayRef<char> buffer)>;
/// Whether a stream with this start is worth reading on.
using Promising = llvm::function_ref<bool(llvm::StringRef start)>;

/// A stream's bytes; `guess` is how many to expect.
llvm::Expected<Array> drain(Stream stream, int64_t guess, Promising promising,
                            const Context &context);

llvm::Expected<Array> gunzip(llvm::StringRef file, Promising promising,
                             const Context &context, Progress progress);

/// A zip archive in memory.
class ZipReader {
public:
  struct Member {
    std::string name;
    uint64_t index;
    int64_t size;
  };

  /// Refuses an archive that expands beyond the limit.
  static llvm::Expected<ZipReader> open(llvm::StringRef file,
                                        Progress progress);

  /// Without folders.
  llvm::ArrayRef<Member> members() const { return files; }
  /// Copies `size` bytes from `offset` on. If they are the member's last, its
  /// checksum is verified.
  llvm::Error read(const Member &member, int64_t offset, int64_t size,
                   char *target);

private:
  ZipReader(zip *archive, Progress progress);

  std::unique_ptr<zip, void (*)(zip *)> archive;
  std::vector<Member> files;
  Progress progress;
  int64_t totalBytes = 0, readBytes = 0;
};

struct ZipEntry {
  std::string name;
  /// The content is `head` and then each piece of `body`.
  std::string head;
  llvm::SmallVector<llvm::StringRef, 1> body;
};

/// Writes an uncompressed archive to an empty file. The caller checks `os` for
/// errors.
llvm::Error writeZip(llvm::raw_fd_ostream &os,
                     llvm::ArrayRef<ZipEntry> entries);

} // namespace skerry::formats
