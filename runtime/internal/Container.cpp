// The files are described in cgroups(7) and proc_pid_mountinfo(5).
#include "skerry/runtime/internal/Container.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>
#include <vector>

namespace skerry::runtime {
namespace {

using Words = std::vector<std::string>;

Words split(std::istream &&text, char separator) {
  Words words;
  for (std::string word; std::getline(text, word, separator);)
    words.push_back(word);
  return words;
}

Words split(const std::string &text, char separator) {
  return split(std::istringstream(text), separator);
}

Words readLines(const std::string &path) {
  return split(std::ifstream(path), '\n');
}

/// The kernel writes a space or a backslash in a mount's path as \ooo.
std::string unescape(std::string path) {
  for (size_t at = 0; (at = path.find('\\', at)) != path.npos; ++at) {
    std::string digits = path.substr(at + 1, 3);
    unsigned char code = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), code, 8);
    path.replace(at, 4, 1, static_cast<char>(code));
  }
  return path;
}

/// Both "max" and -1 stand for no limit.
int64_t readLimit(std::istream &file) {
  int64_t limit = 0;
  return file >> limit && limit >= 0 ? std::min(limit, ContainerLimits::none)
                                     : ContainerLimits::none;
}

/// The two versions name their files differently, so one reader serves both.
void applyGroup(const std::string &folder, ContainerLimits &limits) {
  auto read = [&](const char *name) {
    std::ifstream file(folder + name);
    return readLimit(file);
  };
  auto applyQuota = [&](int64_t quota, int64_t period) {
    if (quota != ContainerLimits::none && quota > 0 && period > 0)
      limits.cpus = std::min(limits.cpus, (quota - 1) / period + 1);
  };
  applyQuota(read("/cpu.cfs_quota_us"), read("/cpu.cfs_period_us"));
  std::ifstream cpuMax(folder + "/cpu.max");
  int64_t quota = readLimit(cpuMax);
  applyQuota(quota, readLimit(cpuMax));

  limits.ramBytes = std::min(
      {limits.ramBytes, read("/memory.limit_in_bytes"), read("/memory.max")});
  limits.swapBytes = std::min(limits.swapBytes, read("/memory.swap.max"));
  limits.ramAndSwapBytes =
      std::min(limits.ramAndSwapBytes, read("/memory.memsw.limit_in_bytes"));
}

/// Where a hierarchy of groups, from `group` down, can be seen.
struct Mount {
  std::string group, folder;
  /// Version 2's are the empty list.
  Words controllers;
};

std::vector<Mount> readMounts(const std::string &root) {
  std::vector<Mount> mounts;
  for (const std::string &line : readLines(root + "/proc/self/mountinfo")) {
    // ID PARENT DEVICE ROOT FOLDER OPTIONS [TAG...] - TYPE SOURCE OPTIONS
    Words fields = split(line, ' ');
    if (fields.size() < 10)
      continue;
    const std::string &type = fields[fields.size() - 3];
    if (type == "cgroup" || type == "cgroup2")
      mounts.push_back(
          {fields[3] == "/" ? "" : unescape(fields[3]),
           root + unescape(fields[4]),
           type == "cgroup" ? split(fields.back(), ',') : Words()});
  }
  return mounts;
}

bool serves(const Mount &mount, const Words &controllers) {
  auto isShared = [&](const char *name) {
    return std::ranges::count(controllers, name) &&
           std::ranges::count(mount.controllers, name);
  };
  return controllers.empty() ? mount.controllers.empty()
                             : isShared("cpu") || isShared("memory");
}

} // namespace

ContainerLimits readContainerLimits(const std::string &root) {
  ContainerLimits limits;
  std::vector<Mount> mounts = readMounts(root);
  for (const std::string &line : readLines(root + "/proc/self/cgroup")) {
    // ID:CONTROLLERS:GROUP, and a group's name may have colons too.
    Words fields = split(line, ':');
    if (fields.size() < 3)
      continue;
    std::string group =
        line.substr(fields[0].size() + fields[1].size() + 2) + '/';
    for (const Mount &mount : mounts) {
      if (!serves(mount, split(fields[1], ',')) ||
          !group.starts_with(mount.group + '/'))
        continue;
      Words steps = split(group.substr(mount.group.size()), '/');
      // A group outside the process's namespace is not under the mount.
      if (std::ranges::count(steps, ".."))
        continue;
      std::string folder = mount.folder;
      for (const std::string &step : steps)
        applyGroup(folder += '/' + step, limits);
    }
  }
  return limits;
}

} // namespace skerry::runtime
