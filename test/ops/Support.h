// What the tests of this folder have in common.
#pragma once

#include "skerry/test/ops/Checks.h"
#include "skerry/test/ops/Reference.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace skerry::testing {

/// A test that runs once for each of some element types.
class ElementTest : public ::testing::TestWithParam<Element> {
protected:
  /// The options in turn, from a start that depends on the element type.
  template <typename T>
  T rotate(const std::vector<T> &options) {
    return options[turn++ % options.size()];
  }
  Value input(Shape shape, Layout layout = dense, Real low = -2,
              Real high = 2) {
    return program.argument({element, std::move(shape), layout}, low, high);
  }

  const Element element = GetParam();
  size_t turn = element;
  Program program{Extents::Mixed, static_cast<uint64_t>(element)};
};

inline std::string nameElement(const ::testing::TestParamInfo<Element> &info) {
  std::string name = Type{info.param, {}}.toString().substr(sizeof "tensor");
  std::erase_if(name, [](char c) { return !std::isalnum(c); });
  return name;
}

#define SKERRY_FOR_ELEMENTS(Suite, ...)                                        \
  using Suite = ElementTest;                                                   \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(__VA_ARGS__),          \
                           nameElement)

/// The message with which the program fails to run.
inline std::string getRunError(const Program &program) {
  return std::string(
      compile(program).call(makeArguments(program)).status().message());
}

} // namespace skerry::testing
