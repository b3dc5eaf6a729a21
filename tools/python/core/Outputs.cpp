#include "skerry/tools/python/core/Outputs.h"

#include "skerry/tools/output/Library.h"

#include <nanobind/stl/string.h>

using namespace skerry;
using namespace skerry::python;

static DriverOptions getOptions(const std::string &cpu, bool debugNans) {
  DriverOptions options;
  options.cpu = cpu;
  options.debugNans = debugNans;
  return options;
}

void python::defineOutputs(nb::module_ &module) {
  module.def("explain", [](const nb::bytes &program, const std::string &cpu) {
    std::string_view bytes = view(program);
    return decode(take(withoutGil([&] {
      return compileToText(bytes, getOptions(cpu, false),
                           TextForm::Explanation);
    })));
  });
  module.def("get_suffix", [](const nb::bytes &path) {
    return decode(cli::getSuffix(view(path)));
  });
  module.def("write_file",
             [](const nb::bytes &path, const nb::bytes &contents) {
               check(cli::writeFiles({{view(path), view(contents)}}));
             });
  module.def("write_library",
             [](const nb::bytes &path, const nb::bytes &program,
                const std::string &cpu, bool debugNans, bool shared) {
               std::string_view output = view(path), bytes = view(program);
               check(withoutGil([&] {
                 return cli::writeLibrary(bytes, getOptions(cpu, debugNans),
                                          output, shared);
               }));
             });
}
