// Control groups, laid out in a folder as Linux lays them out.
#include "skerry/runtime/internal/Container.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace skerry::runtime {
namespace {

class Container : public ::testing::Test {
protected:
  Container() { mkdtemp(root.data()); }
  ~Container() override { std::filesystem::remove_all(root); }

  void write(const std::string &name, const std::string &text) {
    std::filesystem::path path = root + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }
  ContainerLimits read() { return readContainerLimits(root); }

  std::string root = ::testing::TempDir() + "cgroupsXXXXXX";
};

TEST_F(Container, MayBeAbsent) {
  EXPECT_EQ(read().cpus, ContainerLimits::none);
  EXPECT_EQ(read().ramBytes, ContainerLimits::none);
}

TEST_F(Container, TakesTheTightestOfNestedGroupsInVersion2) {
  write("/proc/self/mountinfo",
        "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "30 22 0:26 / /cg rw shared:9 - cgroup2 cgroup2 rw,nsdelegate");
  write("/proc/self/cgroup", "0::/pod/a:b/task");
  write("/cg/pod/cpu.max", "250000 100000");
  write("/cg/pod/memory.max", "9000");
  write("/cg/pod/a:b/cpu.max", "800000 100000");
  write("/cg/pod/a:b/memory.max", "4096");
  write("/cg/pod/a:b/memory.swap.max", "0");
  write("/cg/pod/a:b/task/cpu.max", "max 100000");
  write("/cg/pod/a:b/task/memory.max", "max");
  write("/cg/other/memory.max", "1");
  EXPECT_EQ(read().cpus, 3);
  EXPECT_EQ(read().ramBytes, 4096);
  EXPECT_EQ(read().swapBytes, 0);

  write("/proc/self/cgroup", "0::/");
  EXPECT_EQ(read().cpus, ContainerLimits::none);
  write("/cg/cpu.max", "1000 100000");
  EXPECT_EQ(read().cpus, 1);
  write("/proc/self/cgroup", "0::/../outside");
  EXPECT_EQ(read().cpus, ContainerLimits::none);
}

TEST_F(Container, FollowsMountsOfSubtreesInVersion1) {
  write("/proc/self/mountinfo",
        "31 30 0:27 /box\\134x2d1 /cg/c rw - cgroup cgroup rw,cpu,cpuacct\n"
        "32 30 0:28 /box\\134x2d1 /cg/m\\040m rw - cgroup cgroup rw,memory\n"
        "33 30 0:28 /box /cg/other rw - cgroup cgroup rw,memory");
  write("/proc/self/cgroup", "4:memory:/box\\x2d1/in\n3:cpuset:/box\\x2d1/set\n"
                             "2:cpu,cpuacct:/box\\x2d1/in\n0::/");
  for (const char *group : {"/cg/c", "/cg/c/in", "/cg/c/set"})
    write(group + std::string("/cpu.cfs_period_us"), "50000");
  write("/cg/c/cpu.cfs_quota_us", "200000");
  write("/cg/c/in/cpu.cfs_quota_us", "-1");
  write("/cg/c/set/cpu.cfs_quota_us", "1");
  write("/cg/m m/memory.limit_in_bytes", "9223372036854771712");
  write("/cg/m m/in/memory.limit_in_bytes", "8192");
  write("/cg/m m/in/memory.memsw.limit_in_bytes", "16384");
  write("/cg/other/memory.limit_in_bytes", "1");
  EXPECT_EQ(read().cpus, 4);
  EXPECT_EQ(read().ramBytes, 8192);
  EXPECT_EQ(read().ramAndSwapBytes, 16384);
}

} // namespace
} // namespace skerry::runtime
