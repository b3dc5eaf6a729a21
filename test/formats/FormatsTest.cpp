// What the command line cannot show. The Python tests beside this file compare
// the formats with NumPy and SciPy.
#include "skerry/tools/formats/Formats.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <gmock/gmock.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <sys/resource.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

using namespace skerry;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

namespace {

SkerryType matrixType(SkerryElement element, SkerryFormat format) {
  return {element, format, format == SKERRY_DENSE ? 0 : SKERRY_I32,
          0,       2,      {SKERRY_DYNAMIC, SKERRY_DYNAMIC}};
}

std::string mtx(const std::string &rest) {
  return "%%MatrixMarket matrix coordinate " + rest;
}

Tensor parse(const std::string &file, const SkerryType &type,
             const Context &context = {}, Progress progress = {}) {
  llvm::Expected<Tensor> tensor =
      parseTensor({file, "file"}, type, context, progress);
  if (!tensor)
    throw std::runtime_error(toString(tensor.takeError()));
  return *tensor;
}

/// Holds 0, 1, 2, ...
Tensor counting(SkerryElement element, const std::vector<int64_t> &shape) {
  Tensor tensor = *Tensor::allocate({}, element, shape);
  for (int64_t i = 0; i < tensor.count(); ++i)
    storeValue(tensor, i, static_cast<double>(i));
  return tensor;
}

std::string print(const Tensor &tensor) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printTensor(os, tensor);
  return text;
}

/// A diagonal matrix whose entry i is i, with `gap` after each line.
std::string diagonal(int64_t order, const std::string &gap = "\n") {
  std::string size = std::to_string(order);
  std::string text = mtx("real general\n" + size + " " + size + " " + size);
  for (int64_t i = 1; i <= order; ++i) {
    std::string number = std::to_string(i);
    text += gap + number + " " + number + " " + number;
  }
  return text;
}

TEST(Values, HalfTypesRoundOnceAtEveryTie) {
  for (auto [element, semantics] :
       {std::pair(SKERRY_F16, &llvm::APFloat::IEEEhalf()),
        std::pair(SKERRY_BF16, &llvm::APFloat::BFloat())}) {
    Tensor tensor = counting(element, {2});
    auto *bits = static_cast<uint16_t *>(tensor.data());
    for (uint16_t below = 0;; ++below) {
      bits[0] = below;
      bits[1] = below + 1;
      double tie = (loadValue(tensor, 0) + loadValue(tensor, 1)).real() / 2;
      if (std::isinf(tie))
        break;
      for (double value :
           {std::nextafter(tie, 0), tie, -std::nextafter(tie, INFINITY)}) {
        llvm::APFloat wanted(value);
        bool inexact;
        wanted.convert(*semantics, llvm::APFloat::rmNearestTiesToEven,
                       &inexact);
        storeValue(tensor, 0, value);
        ASSERT_EQ(bits[0], wanted.bitcastToAPInt().getZExtValue()) << value;
      }
    }
  }
}

TEST(Values, IntegersTruncateAndSaturate) {
  Tensor tensor = counting(SKERRY_I64, {4});
  for (auto [i, value] :
       llvm::enumerate(std::vector<double>{-2.9, 0x1p63, -1e300, NAN}))
    storeValue(tensor, i, value);
  EXPECT_THAT(tensor.values<int64_t>(),
              ElementsAre(-2, INT64_MAX, INT64_MIN, 0));
}

TEST(Print, AlignsNestedLists) {
  EXPECT_EQ(print(counting(SKERRY_I32, {2, 2, 3})), R"(tensor<2x2x3xi32>
[[[ 0,  1,  2],
  [ 3,  4,  5]],

 [[ 6,  7,  8],
  [ 9, 10, 11]]]
)");
}

TEST(Print, ShowsEachKindOfValue) {
  Tensor half = counting(SKERRY_F16, {});
  storeValue(half, 0, 0.1);
  EXPECT_EQ(print(half), "tensor<f16>\n0.1\n");
  Tensor complex = counting(SKERRY_COMPLEX_F32, {2});
  storeValue(complex, 0, {0.1, -2});
  EXPECT_EQ(print(complex), "tensor<2xcomplex<f32>>\n[0.1-2i,   1+0i]\n");
  EXPECT_EQ(print(counting(SKERRY_I1, {2})), "tensor<2xi1>\n[false,  true]\n");
  EXPECT_EQ(print(counting(SKERRY_F32, {1'000'000'000'000, 0})),
            "tensor<1000000000000x0xf32>\n[]\n");
}

TEST(Print, SummarizesLongTensors) {
  EXPECT_EQ(print(counting(SKERRY_I32, {2, 1000})), R"(tensor<2x1000xi32>
[[   0,    1,    2, ...,  997,  998,  999],
 [1000, 1001, 1002, ..., 1997, 1998, 1999]]
)");
  EXPECT_LT(print(counting(SKERRY_I8, std::vector<int64_t>(9, 4))).size(),
            20'000u);
  std::string text =
      print(parse(diagonal(90), matrixType(SKERRY_F32, SKERRY_CSR)));
  EXPECT_THAT(text, StartsWith("tensor<90x90xf32, #skerry.csr<i32>>, 90 "
                               "entries\n(0, 0)  1\n"));
  EXPECT_THAT(text, HasSubstr("(4, 4)  5\n...\n(85, 85)  86\n"));
}

TEST(Print, ShowsHybridEntriesAsBlocks) {
  SkerryType type = matrixType(SKERRY_F64, SKERRY_COO);
  type.denseDims = 1;
  EXPECT_THAT(print(parse(mtx("real general\n3 2 1\n3 2 0.5"), type)),
              testing::EndsWith(", 1 entry\n(2)  [  0, 0.5]\n"));
}

TEST(Read, ChunksAgreeOnEntriesAndLines) {
  constexpr int64_t order = 60'000;
  std::vector<double> wanted(order);
  std::iota(wanted.begin(), wanted.end(), 1);
  SkerryType type = matrixType(SKERRY_F64, SKERRY_COO);
  for (auto [gap, lines] :
       {std::pair("\n", 1), std::pair("\r", 1), std::pair("\r\n\r\n", 2),
        std::pair("\n% 1 1 1\n\t", 2)}) {
    SkerryContextOptions options = {};
    options.threads = 3;
    Context context = *Context::create(options);
    std::string file = diagonal(order, gap);
    EXPECT_TRUE(
        llvm::equal(parse(file, type, context).values<double>(), wanted));
    file += "x";
    EXPECT_THAT(
        toString(parseTensor({file, "file"}, type, context).takeError()),
        StartsWith("file:" + std::to_string(2 + lines * order) + ": '60000x'"));
  }
}

TEST(Read, ReportsProgressOnlyOfLongFiles) {
  std::vector<double> reports;
  auto record = [&, reader = std::this_thread::get_id()](double fraction) {
    EXPECT_EQ(std::this_thread::get_id(), reader);
    reports.push_back(fraction);
  };
  SkerryType type = matrixType(SKERRY_F32, SKERRY_CSR);
  parse(diagonal(1000), type, {}, record);
  EXPECT_THAT(reports, testing::IsEmpty());
  parse(diagonal(1000, "\n%" + std::string(20'000, '-') + "\n"), type, {},
        record);
  ASSERT_GE(reports.size(), 2u);
  EXPECT_TRUE(llvm::is_sorted(reports));
  EXPECT_EQ(reports.back(), 1);
}

class Folder : public testing::Test {
protected:
  Folder() {
    llvm::SmallString<64> created;
    EXPECT_FALSE(llvm::sys::fs::createUniqueDirectory("skerry", created));
    path = created.str();
  }
  ~Folder() override { std::filesystem::remove_all(path); }

  /// Each file's name and bytes.
  std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> all;
    for (const auto &entry : std::filesystem::directory_iterator(path))
      if (auto file = llvm::MemoryBuffer::getFile(entry.path().string()))
        all[entry.path().filename()] = (*file)->getBuffer();
    return all;
  }

  /// The error, or nothing.
  std::string write(llvm::ArrayRef<Tensor> results,
                    SparseFile kind = SparseFile::Npz) const {
    return toString(writeResults(path, results, kind));
  }

  std::string path;
  Tensor small = counting(SKERRY_F32, {3}),
         large = counting(SKERRY_F64, {5000});
  Tensor sparse = parse(diagonal(5000), matrixType(SKERRY_F64, SKERRY_CSR));
};

TEST_F(Folder, EveryFailedAllocationIsAnErrorAndLeaksNothing) {
  ASSERT_EQ(write({sparse}), "");
  static std::atomic<int> allowed;
  SkerryContextOptions options = {};
  options.allocate = [](void *, size_t bytes, size_t) {
    return allowed-- == 0 ? nullptr : std::malloc(bytes);
  };
  options.deallocate = [](void *, void *data, size_t) { std::free(data); };
  Context context = *Context::create(options);

  SkerryType hybrid = matrixType(SKERRY_F16, SKERRY_COO);
  hybrid.denseDims = 1;
  for (const auto &[file, type] :
       {std::pair(files()["result0.npz"], matrixType(SKERRY_I32, SKERRY_COO)),
        std::pair(mtx("real symmetric\n3 3 3\n2 1 1\n2 1 2\n1 3 4"), hybrid)})
    for (int failing = 0;; ++failing) {
      allowed = failing;
      std::string message =
          toString(parseTensor({file, "file"}, type, context).takeError());
      ASSERT_EQ(context.statistic(SKERRY_CURRENT_BYTES), 0);
      if (allowed >= 0) {
        EXPECT_EQ(message, "");
        EXPECT_GT(failing, 3);
        break;
      }
      EXPECT_THAT(message, testing::ContainsRegex("^file: .*memory"));
    }
}

TEST_F(Folder, AResultLeavesItsFileOfAnotherSuffix) {
  std::ofstream(path + "/notes.txt") << "mine";
  ASSERT_EQ(write({small, sparse}), "");
  ASSERT_EQ(write({sparse, small}, SparseFile::MatrixMarket), "");
  EXPECT_THAT(files(), ElementsAre(testing::Key("notes.txt"),
                                   testing::Key("result0.mtx"),
                                   testing::Key("result0.npy"),
                                   testing::Key("result1.npy"),
                                   testing::Key("result1.npz")));
}

TEST_F(Folder, AFolderInAResultsPlaceHarmsNoOther) {
  ASSERT_EQ(write({small}), "");
  auto before = files();
  std::filesystem::create_directory(path + "/result1.npy");
  EXPECT_THAT(write({large, large}), HasSubstr("result1.npy: cannot write"));
  EXPECT_EQ(files(), before);
}

TEST_F(Folder, AFileInTheFoldersPlaceIsAnError) {
  std::ofstream(path + "/file") << "mine";
  for (const char *name : {"/file", "/file/below"})
    EXPECT_THAT(toString(writeResults(path + name, {small})),
                HasSubstr("Not a directory"));
  EXPECT_THAT(files(), ElementsAre(testing::Pair("file", "mine")));
}

TEST_F(Folder, AnUnwritableFolderHarmsNothing) {
  ASSERT_EQ(write({small}), "");
  auto before = files();
  ASSERT_EQ(chmod(path.c_str(), 0555), 0);
  auto writeAsUser = [&] {
    // Root may write anywhere.
    if (geteuid() == 0 && setuid(65534) != 0)
      std::_Exit(2);
    llvm::errs() << write({large});
    std::_Exit(1);
  };
  EXPECT_EXIT(writeAsUser(), testing::ExitedWithCode(1), "Permission denied");
  chmod(path.c_str(), 0700);
  EXPECT_EQ(files(), before);
}

/// A limit on the size of files stops a write halfway, with a signal and, if
/// that is survived, an error as from a full disk.
class LimitedFolder : public Folder {
protected:
  /// Call this in a child process.
  [[noreturn]] void writeLimited(const Tensor &second, SparseFile kind,
                                 void (*handler)(int)) const {
    // This replaces the handler that LLVM set during the earlier write.
    std::signal(SIGXFSZ, handler);
    rlimit limit = {10'000, 10'000};
    setrlimit(RLIMIT_FSIZE, &limit);
    llvm::errs() << write({counting(SKERRY_I8, {1}), second}, kind);
    std::_Exit(1);
  }

  template <typename Predicate>
  void expectNoHarm(void (*handler)(int), Predicate ending,
                    const char *message) {
    ASSERT_EQ(write({small, small}), "");
    auto before = files();
    for (const auto &[tensor, kind] :
         {std::pair(large, SparseFile::Npz), std::pair(sparse, SparseFile::Npz),
          std::pair(sparse, SparseFile::MatrixMarket)}) {
      EXPECT_EXIT(writeLimited(tensor, kind, handler), ending, message);
      EXPECT_EQ(files(), before);
    }
  }
};

TEST_F(LimitedFolder, AFullDiskHarmsNothing) {
  expectNoHarm(SIG_IGN, testing::ExitedWithCode(1),
               "result1....: cannot write it: File too large");
}

TEST_F(LimitedFolder, AnInterruptHarmsNothing) {
  expectNoHarm([](int) { std::raise(SIGINT); }, testing::KilledBySignal(SIGINT),
               "");
}

} // namespace
