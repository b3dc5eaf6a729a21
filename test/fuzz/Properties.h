// What must hold of every random program.
#pragma once

#include "skerry/test/fuzz/Generator.h"
#include "skerry/test/ops/Checks.h"

namespace skerry::testing {

struct Property {
  /// A failure ends with the program and the shapes of its arguments.
  Verdict check(const Recipe &recipe) const;

  const char *name;
  GeneratorOptions options;
  /// May change the program.
  Verdict (*holds)(Program &, Random &);
  /// How many programs a short run tries.
  int trials;
};

const std::vector<Property> &getProperties();

/// Makes a mistake in the program that must be refused.
void spoil(Program &program, Random &random);
/// Changes the program or an argument a little, which may leave it valid. Tells
/// whether it is still sure to end soon.
bool mutate(Program &program, Random &random);

} // namespace skerry::testing
