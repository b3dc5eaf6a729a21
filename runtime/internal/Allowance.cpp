#include "skerry/runtime/internal/Allowance.h"

#include "skerry/runtime/Runtime.h"
#include "skerry/runtime/internal/Container.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <filesystem>
#include <fstream>
#include <set>
#include <sys/sysinfo.h>
#include <unistd.h>
#include <vector>

namespace skerry::runtime {
namespace {

void addCpusOfThread(pid_t thread, cpu_set_t &cpus) {
  cpu_set_t own;
  if (sched_getaffinity(thread, sizeof own, &own) == 0)
    CPU_OR(&cpus, &cpus, &own);
}

bool mayOpenMpBind() {
  auto isOn = [](const char *variable) {
    const char *value = std::getenv(variable);
    return value && *value && strcasecmp(value, "false") != 0;
  };
  return isOn("OMP_PROC_BIND") || isOn("OMP_PLACES") ||
         isOn("GOMP_CPU_AFFINITY") || isOn("KMP_AFFINITY");
}

/// LLVM's and Intel's OpenMP bind a thread when it starts a team, whose other
/// threads then show the other CPUs.
void addCpusOfAllThreads(cpu_set_t &cpus) {
  std::error_code error;
  for (std::filesystem::directory_iterator task("/proc/self/task", error), end;
       task != end; task.increment(error))
    addCpusOfThread(std::atoi(task->path().filename().c_str()), cpus);
}

/// GNU's binds the thread that loads it. Its places are the CPUs that the
/// thread had before.
void addGnuOpenMpPlaces(void *library, cpu_set_t &cpus) {
  auto *countPlaces =
      reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
  auto *countCpus =
      reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
  auto *listCpus = reinterpret_cast<void (*)(int, int *)>(
      dlsym(library, "omp_get_place_proc_ids"));
  if (!countPlaces || !countCpus || !listCpus)
    return;
  for (int place = 0; place < countPlaces(); ++place) {
    std::vector<int> numbers(countCpus(place));
    listCpus(place, numbers.data());
    for (int number : numbers)
      CPU_SET(number, &cpus);
  }
}

/// Each Python package may bring a copy, under a name and in a scope of its
/// own. dl_iterate_phdr would take a lock that a fork leaves locked.
std::set<std::string> findGnuOpenMp() {
  std::set<std::string> paths;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);)
    if (line.find("/libgomp", line.rfind('/')) != line.npos)
      paths.insert(line.substr(line.find('/')));
  return paths;
}

/// Zero until read. Threads that race store the same values.
std::atomic<int64_t> quotaCpus = 0, memoryBytes = 0;

void readLimits() {
  ContainerLimits limits = readContainerLimits();
  if (struct sysinfo system; sysinfo(&system) == 0) {
    limits.ramBytes =
        std::min<int64_t>(limits.ramBytes, system.totalram * system.mem_unit);
    limits.swapBytes =
        std::min<int64_t>(limits.swapBytes, system.totalswap * system.mem_unit);
  }
  quotaCpus = limits.cpus;
  memoryBytes =
      std::min(limits.ramBytes + limits.swapBytes, limits.ramAndSwapBytes);
}

} // namespace

cpu_set_t allowedCpus() {
  cpu_set_t cpus;
  // This fails only on a machine with more CPUs than the set has bits.
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
    std::memset(&cpus, 0xFF, sizeof cpus);
  // The caller may be one of a host's threads, each bound to its own CPU.
  addCpusOfThread(getpid(), cpus);
  if (!mayOpenMpBind())
    return cpus;
  addCpusOfAllThreads(cpus);
  for (const std::string &path : findGnuOpenMp())
    if (void *library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
      addGnuOpenMpPlaces(library, cpus);
      dlclose(library);
    }
  return cpus;
}

int64_t allowedThreads() {
  if (quotaCpus == 0)
    readLimits();
  cpu_set_t cpus = allowedCpus();
  return std::min<int64_t>({CPU_COUNT(&cpus), quotaCpus, SKERRY_MAX_THREADS});
}

int64_t allowedMemoryBytes() {
  if (memoryBytes == 0)
    readLimits();
  return memoryBytes;
}

} // namespace skerry::runtime
