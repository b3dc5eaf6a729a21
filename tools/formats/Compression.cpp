#include "skerry/tools/formats/Compression.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/raw_ostream.h"

#define ZLIB_CONST
#include <zip.h>
#include <zlib.h>

using namespace skerry;
using namespace skerry::formats;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;

namespace {

/// A file may expand to this many times its size, or to its floor if that is
/// more. Gzip's floor is the lower as it must be reached to be noticed.
constexpr int64_t expansionLimit = 100;
constexpr int64_t gzipFloor = 256 << 20, zipFloor = 1 << 30;
/// No deflated data expand more than this.
constexpr uint64_t deflateRatio = 1032;
constexpr int64_t memberLimit = 1024;
/// The bytes between two reports of progress.
constexpr int64_t step = 4 << 20;

int64_t limitFor(StringRef file, int64_t floor) {
  return std::max(floor, expansionLimit * std::ssize(file));
}

Error expandsTooMuch(int64_t limit) {
  return fail("it expands to more than {0} bytes, the limit for its size; if "
              "that is right, save it uncompressed",
              limit);
}

struct ZipError : zip_error_t {
  ZipError() { zip_error_init(this); }
  ZipError(const ZipError &) = delete;
  ~ZipError() { zip_error_fini(this); }
};

/// Takes over `source`, which is null if it could not be made.
zip_t *openArchive(zip_source_t *source, int flags, ZipError &error) {
  zip_t *archive =
      source ? zip_open_from_source(source, flags, &error) : nullptr;
  if (!archive)
    zip_source_free(source);
  return archive;
}

} // namespace

Expected<Array> formats::drain(Stream stream, int64_t guess,
                               Promising promising, const Context &context) {
  // The first buffer is small, so that junk is dismissed before it costs much.
  int64_t size = 0, capacity = 64 << 10;
  Array bytes;
  do {
    Expected<Array> larger = Array::allocateBytes(capacity, context);
    if (!larger)
      return larger;
    llvm::copy(bytes.text(), larger->mutableData());
    bytes = std::move(*larger);
    while (size < capacity) {
      Expected<size_t> count =
          stream({bytes.mutableData() + size,
                  static_cast<size_t>(std::min(capacity - size, step))});
      if (!count)
        return count.takeError();
      if (*count == 0) {
        bytes.shape = {size};
        return bytes;
      }
      size += static_cast<int64_t>(*count);
    }
    capacity = std::max(2 * capacity, guess + 1);
  } while (promising(bytes.text()));
  return bytes;
}

Expected<Array> formats::gunzip(StringRef file, Promising promising,
                                const Context &context, Progress progress) {
  z_stream state = {};
  if (int code = inflateInit2(&state, MAX_WBITS + 16); code != Z_OK)
    return fail("cannot unpack it: {0}", zError(code));
  llvm::scope_exit end([&] { inflateEnd(&state); });

  int64_t limit = limitFor(file, gzipFloor), total = 0;
  StringRef rest = file;
  bool ended = false;
  auto stream = [&](llvm::MutableArrayRef<char> buffer) -> Expected<size_t> {
    state.next_out = reinterpret_cast<Bytef *>(buffer.data());
    state.avail_out = buffer.size();
    while (state.avail_out) {
      // As in gzip itself, zeros or another member may follow a member.
      if (ended && (rest = rest.ltrim('\0')).empty())
        break;
      if (ended)
        inflateReset(&state);
      state.next_in = rest.bytes_begin();
      state.avail_in = rest.take_front(step).size();
      int code = inflate(&state, Z_NO_FLUSH);
      rest = rest.drop_front(state.next_in - rest.bytes_begin());
      ended = code == Z_STREAM_END;
      if (code == Z_BUF_ERROR)
        return fail("its gzip data are cut short");
      if (code != Z_OK && !ended)
        return fail("cannot unpack its gzip data: {0}",
                    state.msg ? state.msg : zError(code));
    }
    size_t count = buffer.size() - state.avail_out;
    total += static_cast<int64_t>(count);
    if (total > limit)
      return expandsTooMuch(limit);
    progress(1 - static_cast<double>(rest.size()) / file.size());
    return count;
  };

  // The last four bytes hold the size, modulo 2^32, unless the file is damaged.
  int64_t guess =
      file.size() < 4 ? 0 : llvm::support::endian::read32le(file.end() - 4);
  if (guess > expansionLimit * std::ssize(file))
    guess = 0;
  return drain(stream, guess, promising, context);
}

ZipReader::ZipReader(zip *archive, Progress progress)
    : archive(archive, zip_discard), progress(progress) {}

Expected<ZipReader> ZipReader::open(StringRef file, Progress progress) {
  ZipError error;
  zip_t *archive =
      openArchive(zip_source_buffer_create(file.data(), file.size(), 0, &error),
                  ZIP_RDONLY, error);
  if (!archive)
    return fail("the archive is cut short or damaged: {0}",
                zip_error_strerror(&error));
  ZipReader reader(archive, progress);

  int64_t count = zip_get_num_entries(archive, 0);
  if (count > memberLimit)
    return fail("the archive has {0} members, and the limit is {1}", count,
                memberLimit);
  int64_t limit = limitFor(file, zipFloor);
  for (int64_t index = 0; index < count; ++index) {
    zip_stat_t stat;
    if (zip_stat_index(archive, index, 0, &stat) != 0 || !stat.name)
      return fail("the archive is damaged: {0}", zip_strerror(archive));
    if (stat.size > static_cast<uint64_t>(limit - reader.totalBytes))
      return expandsTooMuch(limit);
    if (stat.comp_method != ZIP_CM_STORE && stat.comp_method != ZIP_CM_DEFLATE)
      return fail("{0} is compressed by method {1}, which NumPy does not use",
                  quote(stat.name), stat.comp_method);
    uint64_t ratio = stat.comp_method == ZIP_CM_STORE ? 1 : deflateRatio;
    if (stat.comp_size > file.size() || stat.size > stat.comp_size * ratio)
      return fail("the archive is damaged: {0} cannot hold the {1} bytes that "
                  "it claims",
                  quote(stat.name), stat.size);
    auto size = static_cast<int64_t>(stat.size);
    reader.totalBytes += size;
    if (!StringRef(stat.name).ends_with("/"))
      reader.files.push_back({stat.name, stat.index, size});
  }
  return reader;
}

Error ZipReader::read(const Member &member, int64_t offset, int64_t size,
                      char *target) {
  std::unique_ptr<zip_file_t, int (*)(zip_file_t *)> file(
      zip_fopen_index(archive.get(), member.index, 0), zip_fclose);
  if (!file)
    return fail("cannot unpack it: {0}", zip_strerror(archive.get()));
  auto expect = [&](char *buffer, int64_t room, int64_t wanted) -> Error {
    int64_t count = zip_fread(file.get(), buffer, room);
    if (count < 0)
      return fail("cannot unpack it: {0}", zip_file_strerror(file.get()));
    if (count != wanted)
      return fail("it is damaged, or not of the {0} bytes that the archive "
                  "claims",
                  member.size);
    return Error::success();
  };

  // Deflated data cannot be sought in.
  std::string skipped(offset, '\0');
  if (Error error = expect(skipped.data(), offset, offset))
    return error;
  for (int64_t done = 0; done < size; done += step) {
    int64_t count = std::min(step, size - done);
    if (Error error = expect(target + done, count, count))
      return error;
    readBytes = std::min(readBytes + count, totalBytes);
    progress(static_cast<double>(readBytes) / totalBytes);
  }
  if (offset + size < member.size)
    return Error::success();
  // libzip compares the checksum once it meets the end.
  char beyond;
  return expect(&beyond, 1, 0);
}

namespace {

/// A libzip source that writes to a stream. Its own file source would go
/// through a second temporary file, which an interrupt leaves behind.
struct ZipOutput {
  llvm::raw_fd_ostream &os;
  ZipError error = {};

  zip_int64_t run(void *data, zip_uint64_t length, zip_source_cmd_t command) {
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
      return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_ERROR:
      return zip_error_to_data(&error, data, length);
    case ZIP_SOURCE_STAT: // how a source says that the archive is new
      zip_error_set(&error, ZIP_ER_READ, ENOENT);
      return -1;
    case ZIP_SOURCE_WRITE:
      os.write(static_cast<const char *>(data), length);
      return check(static_cast<zip_int64_t>(length));
    case ZIP_SOURCE_TELL_WRITE:
      return static_cast<zip_int64_t>(os.tell());
    case ZIP_SOURCE_SEEK_WRITE: {
      const auto *seek = static_cast<zip_source_args_seek_t *>(data);
      end = std::max(end, os.tell());
      os.seek(seek->offset + (seek->whence == SEEK_SET   ? 0
                              : seek->whence == SEEK_CUR ? os.tell()
                                                         : end));
      return check(0);
    }
    default:
      return 0;
    }
  }

  zip_int64_t check(zip_int64_t result) {
    if (!os.has_error())
      return result;
    zip_error_set(&error, ZIP_ER_WRITE, os.error().value());
    return -1;
  }

  uint64_t end = 0;
};

bool addEntry(zip_t *archive, const ZipEntry &entry) {
  llvm::SmallVector<zip_buffer_fragment_t> fragments;
  auto append = [&](StringRef piece) {
    if (!piece.empty())
      fragments.push_back(
          {const_cast<zip_uint8_t *>(piece.bytes_begin()), piece.size()});
  };
  append(entry.head);
  llvm::for_each(entry.body, append);
  zip_source_t *source = zip_source_buffer_fragment(archive, fragments.data(),
                                                    fragments.size(), 0);
  zip_int64_t index =
      source ? zip_file_add(archive, entry.name.c_str(), source, 0) : -1;
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  // A fixed date, 1 January 1980, makes equal results equal files.
  constexpr zip_uint16_t date = 1 << 5 | 1;
  return zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, date, 0) == 0;
}

} // namespace

Error formats::writeZip(llvm::raw_fd_ostream &os,
                        llvm::ArrayRef<ZipEntry> entries) {
  ZipOutput output{os};
  auto callback = [](void *state, void *data, zip_uint64_t length,
                     zip_source_cmd_t command) {
    return static_cast<ZipOutput *>(state)->run(data, length, command);
  };
  ZipError error;
  zip_t *archive =
      openArchive(zip_source_function_create(callback, &output, &error),
                  ZIP_CREATE | ZIP_TRUNCATE, error);
  if (!archive)
    return fail("{0}", zip_error_strerror(&error));
  auto add = [&](const ZipEntry &entry) { return addEntry(archive, entry); };
  if (llvm::all_of(entries, add) && zip_close(archive) == 0)
    return Error::success();
  Error failure = fail("{0}", zip_strerror(archive));
  zip_discard(archive);
  return failure;
}
