// fuzz-programs FIRST COUNT [PROPERTY]
//
// Checks a property of one random program for each seed from FIRST on, and
// prints each failure once it is reduced. A check has a process of its own, so
// a crash or a hang is a finding like any other.

#include "skerry/test/fuzz/Properties.h"

#include <cstring>
#include <iostream>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace skerry::testing;

/// The wait status of the check, which is 0 if the property holds.
static int checkApart(const Property &property, const Recipe &recipe,
                      bool report) {
  std::cout.flush();
  pid_t child = fork();
  if (child == 0) {
    // Seconds of CPU time, so that a busy machine does not look like a hang.
    rlimit limit{60, 60};
    setrlimit(RLIMIT_CPU, &limit);
    Verdict verdict = property.check(recipe);
    if (!verdict && report)
      std::cout << verdict.message() << std::endl;
    _exit(!verdict);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

static void reduceAndReport(const Property &property, Recipe recipe,
                            int status) {
  for (size_t i = recipe.steps.size(); i--;) {
    Recipe smaller = recipe;
    smaller.steps.erase(smaller.steps.begin() + i);
    if (checkApart(property, smaller, /*report=*/false) == status)
      recipe = smaller;
  }
  std::cout << "\nFAILED: " << property.name << ", seed " << recipe.seed
            << "\n";
  if (WIFSIGNALED(status))
    std::cout << strsignal(WTERMSIG(status)) << ", starting from\n"
              << generate(recipe, property.options)->print();
  else
    checkApart(property, recipe, /*report=*/true);
}

int main(int argc, char **argv) {
  std::vector<const Property *> schedule;
  for (const Property &property : getProperties())
    if (argc == 3 || (argc == 4 && argv[3] == std::string(property.name)))
      schedule.insert(schedule.end(), std::min(property.trials, 60), &property);
  if (schedule.empty()) {
    std::cerr << "usage: fuzz-programs FIRST COUNT [PROPERTY]\n";
    return 2;
  }

  // What the compiler sets up once, each process then inherits.
  compile(*generate({}, {}));
  uint64_t first = std::strtoull(argv[1], nullptr, 10);
  uint64_t count = std::strtoull(argv[2], nullptr, 10), failures = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    Random random(seed);
    const Property &property = *random.pick(schedule);
    Recipe recipe{seed, std::vector<uint64_t>(random.between(1, 14))};
    for (uint64_t &step : recipe.steps)
      step = random.next();
    if (int status = checkApart(property, recipe, /*report=*/false)) {
      ++failures;
      reduceAndReport(property, recipe, status);
    }
    if (uint64_t done = seed - first + 1; done % 100 == 0 || done == count)
      std::cout << done << " programs, " << failures << " failed\n";
  }
  return failures > 0;
}
