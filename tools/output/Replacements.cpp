#include "skerry/tools/output/Replacements.h"

#include <atomic>
#include <csignal>
#include <filesystem>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

using namespace skerry;
using llvm::Error;
using llvm::errorCodeToError;
using llvm::StringRef;
namespace fs = llvm::sys::fs;

namespace {

/// Whether `path` stands for an open descriptor, which may lead to a log.
bool isDescriptor(StringRef path) {
  return path == "/dev/stdout" || path == "/dev/stderr" ||
         path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
}

/// The file that writing to `path` would reach, though it may not exist yet.
/// The links must not form a loop.
std::filesystem::path followLinks(std::filesystem::path path,
                                  std::error_code &code) {
  while (fs::is_symlink_file(path.native()) && !code)
    path = path.parent_path() / std::filesystem::read_symlink(path, code);
  if (!code)
    path = std::filesystem::absolute(path, code);
  return code ? path
              : std::filesystem::canonical(path.parent_path(), code) /
                    path.filename();
}

/// Gives an open file the owner, mode and access control list of `original`.
std::error_code copyPermissions(const char *original,
                                const fs::file_status &status, int file) {
  unsigned mode = status.permissions();
  // Only root may give a file away, and only a member may choose its group.
  if (fchown(file, status.getUser(), -1) != 0)
    mode &= ~S_ISUID;
  if (fchown(file, -1, status.getGroup()) != 0)
    mode &= ~(S_ISGID | S_IRWXG) | (mode & S_IRWXO) << 3;

  constexpr const char *name = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  ssize_t size = getxattr(original, name, list.data(), list.size());
  if (size <= 0)
    fremovexattr(file, name); // The folder may have handed one down.
  else if (fsetxattr(file, name, list.data(), size, 0) != 0)
    return llvm::errnoAsErrorCode();
  // A file system with no modes, such as FAT, refuses this, and loses nothing.
  fchmod(file, mode);
  return {};
}

Error writeAndClose(int file, Replacements::Writer write) {
  llvm::raw_fd_ostream os(file, /*shouldClose=*/true);
  Error error = write(os);
  os.close();
  std::error_code code = os.error();
  os.clear_error();
  if (!code)
    return error;
  llvm::consumeError(std::move(error));
  return errorCodeToError(code);
}

Error cannotWrite(StringRef path, Error cause) {
  return llvm::createStringError(
      path + ": cannot write it: " + toString(std::move(cause)));
}

/// Holds back interrupts while it lives. A signal mask would not do, as the
/// runtime's threads could take the signal.
class DeferredInterrupts {
public:
  DeferredInterrupts() {
    struct sigaction note = {};
    note.sa_handler = [](int signal) { received = signal; };
    note.sa_flags = SA_RESTART;
    for (auto [signal, action] : llvm::zip_equal(signals, previous))
      sigaction(signal, &note, &action);
  }
  DeferredInterrupts(const DeferredInterrupts &) = delete;
  ~DeferredInterrupts() {
    for (auto [signal, action] : llvm::zip_equal(signals, previous))
      sigaction(signal, &action, nullptr);
    if (int signal = received.exchange(0))
      std::raise(signal);
  }

private:
  static constexpr int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
  static inline std::atomic<int> received;
  struct sigaction previous[std::size(signals)];
};

} // namespace

Error Replacements::prepare(StringRef path, Writer write) {
  fs::file_status status;
  std::error_code code = fs::status(path, status);
  bool exists = !code;
  if (!exists && code != std::errc::no_such_file_or_directory)
    return errorCodeToError(code);

  int file = -1;
  // Opening a folder fails, and so before anything has been replaced.
  if (exists && (!fs::is_regular_file(status) || isDescriptor(path))) {
    code = fs::openFileForWrite(path, file, fs::CD_OpenExisting, fs::OF_Append);
    return code ? errorCodeToError(code) : writeAndClose(file, write);
  }

  code.clear();
  std::string target = followLinks(path.str(), code);
  if (code)
    return errorCodeToError(code);
  if (std::ranges::count(pending, target, &Pending::target))
    return llvm::createStringError("another output goes to " + target + " too");
  // Others must not open a private file's successor even while it is empty.
  code =
      fs::openFileForWrite(pending.emplace_back(target).temporary.name, file,
                           fs::CD_CreateNew, fs::OF_None, exists ? 0600 : 0666);
  if (code)
    return errorCodeToError(code);
  return writeAndClose(file, [&](llvm::raw_fd_ostream &os) {
    if (exists)
      code = copyPermissions(target.c_str(), status, file);
    return code ? errorCodeToError(code) : write(os);
  });
}

Error Replacements::add(StringRef path, Writer write) {
  Error error = prepare(path, write);
  return error ? cannotWrite(path, std::move(error)) : std::move(error);
}

Error Replacements::commit() {
  DeferredInterrupts deferred;
  for (const Pending &file : pending)
    if (std::error_code code = fs::rename(file.temporary.name, file.target))
      return cannotWrite(file.target, errorCodeToError(code));
  return Error::success();
}
