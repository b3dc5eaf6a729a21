// The limits that Linux's control groups, version 1 or 2, put on the process.
#pragma once

#include <cstdint>
#include <string>

namespace skerry::runtime {

/// The tightest of the process's own group and of all that enclose it.
struct ContainerLimits {
  /// Beyond any machine's, yet two of them can be added.
  static constexpr int64_t none = INT64_MAX / 2;

  /// The CPU quota, rounded up to whole CPUs.
  int64_t cpus = none;
  int64_t ramBytes = none, swapBytes = none, ramAndSwapBytes = none;
};

/// `root` goes before every path, those in /proc too. What cannot be read sets
/// no limit.
ContainerLimits readContainerLimits(const std::string &root = "");

} // namespace skerry::runtime
