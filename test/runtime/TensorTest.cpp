// Types, errors and tensors, as a host sees them and as a frame does.
#include "skerry/test/runtime/Support.h"

#include <map>

namespace skerry::testing {
namespace {

template <typename T>
std::vector<T> valuesOf(const Tensor &tensor) {
  const auto *data = static_cast<const T *>(tensor.data());
  return {data, data + tensor.count()};
}

TEST(Types, PrintAsMlirDoes) {
  EXPECT_EQ(toString({SKERRY_BF16, SKERRY_DENSE, 0, 0, 0, {}}), "tensor<bf16>");
  EXPECT_EQ(toString({SKERRY_UI8, SKERRY_CSR, SKERRY_I32, 0, 2, {-1, 4}}),
            "tensor<?x4xui8, #skerry.csr<i32>>");
  SkerryType hybrid{SKERRY_COMPLEX_F64, SKERRY_COO, SKERRY_I64, 1, 2, {3, 0}};
  std::string text = toString(hybrid);
  EXPECT_EQ(text, "tensor<3x0xcomplex<f64>, #skerry.coo<i64, dense_dims = 1>>");
  char cut[8];
  EXPECT_EQ(skerryTypePrint(&hybrid, cut, sizeof cut), text.size());
  EXPECT_STREQ(cut, "tensor<");

  hybrid.rank = hybrid.denseDims = INT64_MAX;
  std::ranges::fill(hybrid.shape, INT64_MIN);
  EXPECT_THAT(toString(hybrid), ::testing::EndsWith("807>>"));
}

TEST(Types, KnowTheirSizes) {
  Numbers sizes;
  for (int64_t element = -1; element <= SKERRY_UI64 + 1; ++element)
    sizes.push_back(skerryElementBytes(element));
  EXPECT_THAT(sizes,
              ElementsAre(0, 1, 1, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16, 2, 4, 8, 0));
}

TEST(Errors, AreValues) {
  Status error(SKERRY_UNSUPPORTED, "100% {}");
  EXPECT_EQ(error.code(), SKERRY_UNSUPPORTED);
  EXPECT_EQ(error.message(), "100% {}");
  EXPECT_EQ(Status().code(), SKERRY_OK);
  EXPECT_EQ(Status().message(), "");
  EXPECT_EQ(skerryRuntimeVersion(), SKERRY_RUNTIME_VERSION);
}

TEST(Tensors, BorrowUnlessToldToCopy) {
  float values[] = {1, 2, 3, 4, 5, 6};
  Tensor dense = take(Tensor::create({}, SKERRY_F32, Numbers{2, 3}, values));
  EXPECT_EQ(dense.data(), values);
  EXPECT_FALSE(dense.pattern());
  EXPECT_TRUE(dense.values<double>().empty());

  Pattern pattern = makePattern(coo32, {9}, {{2}, {7}});
  Tensor hybrid = take(Tensor::create(pattern, SKERRY_F32, Numbers{3}, values));
  EXPECT_EQ(hybrid.values<float>().data(), values);
  EXPECT_EQ(toString(hybrid.type()),
            "tensor<9x3xf32, #skerry.coo<i32, dense_dims = 1>>");

  alignas(4) char shifted[1 + sizeof values];
  std::memcpy(shifted + 1, values, sizeof values);
  EXPECT_THAT(
      messageOf(Tensor::create(pattern, SKERRY_F32, Numbers{3}, shifted + 1)),
      HasSubstr("not aligned to 4 bytes"));
  Tensor copy = take(Tensor::create(pattern, SKERRY_F32, Numbers{3},
                                    shifted + 1, SKERRY_COPY_VALUES));
  EXPECT_THAT(valuesOf<float>(copy), ElementsAre(1, 2, 3, 4, 5, 6));

  Pattern unsorted = makePattern(coo32, {9}, {{7}, {2}, {7}});
  Tensor sorted = take(
      Tensor::create(unsorted, SKERRY_F32, {}, values, SKERRY_SORTED_VALUES));
  EXPECT_EQ(sorted.data(), values);
  EXPECT_EQ(sorted.count(), 2);
}

TEST(Tensors, MayBeEmpty) {
  Numbers shape{INT64_MAX, INT64_MAX, 0};
  for (const Tensor &empty :
       {take(Tensor::create({}, SKERRY_F64, shape, nullptr)),
        take(
            Tensor::allocate(makePattern(csr32, {2, 2}, {}), SKERRY_I1, {}))}) {
    EXPECT_EQ(empty.count(), 0);
    EXPECT_NE(empty.data(), nullptr);
  }
}

TEST(Tensors, RefuseBadArguments) {
  auto refusal = [](const Pattern &pattern, int64_t element,
                    const Numbers &shape, int64_t flags = 0) {
    return messageOf(Tensor::create(pattern, element, shape, nullptr, flags));
  };
  EXPECT_THAT(refusal({}, 15, {}), HasSubstr("element type 15"));
  EXPECT_THAT(refusal({}, SKERRY_I8, {}, 4), HasSubstr("flags 4"));
  EXPECT_THAT(refusal({}, SKERRY_I8, {2, -1}), HasSubstr("[2, -1]"));
  EXPECT_THAT(refusal({}, SKERRY_I8, Numbers(10, 1)), HasSubstr("but is 10"));
  EXPECT_THAT(refusal({}, SKERRY_I8, {2, 3}), HasSubstr("values are null"));
  EXPECT_THAT(refusal({}, SKERRY_F64, {int64_t{1} << 61}), HasSubstr("bytes"));
  EXPECT_THAT(refusal(makePattern(csr32, {2, 2}, {}), SKERRY_I8, {5}),
              HasSubstr("CSR has no dense axes"));
  EXPECT_THAT(refusal(makePattern(coo32, {2, 2}, {}), SKERRY_I8, Numbers(8, 1)),
              HasSubstr("2 sparse and 8 dense axes"));
}

TEST(Tensors, GoToSortedOrderAndBack) {
  Context context = withThreads(3);
  Numbers shape{400, 500};
  Cells repeating = randomCells(shape, 90'000, 1);
  Cells sorted = sortedUnique(repeating);
  for (const Cells &cells :
       {repeating, sorted, Cells(sorted.rbegin(), sorted.rend())})
    for (int64_t width : {1, 2, 3}) {
      std::vector<float> given, expected, spread;
      std::map<Cell, std::array<double, 3>> sums;
      for (const Cell &cell : cells)
        for (int64_t lane = 0; lane < width; ++lane)
          sums[cell][lane] += given.emplace_back(1.0f / (given.size() + 3));
      for (const auto &[cell, sum] : sums)
        expected.insert(expected.end(), sum.begin(), sum.begin() + width);
      for (const Cell &cell : cells)
        std::copy_n(sums[cell].begin(), width, std::back_inserter(spread));

      Pattern pattern = take(makePattern(csr64, shape, cells, context)
                                 .convert(SKERRY_COO, SKERRY_I32));
      Tensor tensor = take(Tensor::create(pattern, SKERRY_F32, Numbers{width},
                                          given.data(), 0, context));
      ASSERT_EQ(valuesOf<float>(tensor), expected);
      std::vector<float> back(given.size());
      Pattern equal = makePattern(csr32, shape, cells);
      ASSERT_TRUE(tensor.copyAsGiven(equal, back.data(), context).ok());
      ASSERT_EQ(back, spread);
    }
}

/// The sum of values that are all given for one cell.
template <typename T>
T added(int64_t element, std::vector<T> values) {
  Pattern pattern = makePattern(coo32, {1}, Cells(values.size(), {0}));
  return valuesOf<T>(take(Tensor::create(pattern, element, {}, values.data())))
      .at(0);
}

TEST(Tensors, AddRepeatsOfEveryType) {
  EXPECT_EQ(added<uint8_t>(SKERRY_I1, {1, 0, 1}), 1);
  EXPECT_EQ(added<int8_t>(SKERRY_I8, {127, 2}), -127);
  EXPECT_EQ(added<uint8_t>(SKERRY_UI8, {255, 2}), 1);
  EXPECT_EQ(added<int16_t>(SKERRY_I16, {INT16_MAX, 1}), INT16_MIN);
  EXPECT_EQ(added<int32_t>(SKERRY_I32, {INT32_MAX, 1}), INT32_MIN);
  EXPECT_EQ(added<int64_t>(SKERRY_I64, {INT64_MIN, -1}), INT64_MAX);
  EXPECT_EQ(added<double>(SKERRY_F64, {1e100, -1e100, 0.1}), 0.1);
  EXPECT_TRUE(std::signbit(added<float>(SKERRY_F32, {-0.0f, -0.0f})));
  EXPECT_EQ(added<std::complex<float>>(SKERRY_COMPLEX_F32, {{1, 2}, {3, 5}}),
            std::complex<float>(4, 7));
  EXPECT_EQ(added<std::complex<double>>(SKERRY_COMPLEX_F64, {{1, 2}, {3, 5}}),
            std::complex<double>(4, 7));
  // Rounding at each step would lose both ones: 2048 + 1 + 1, and 256 + 1 + 1.
  EXPECT_EQ(added<uint16_t>(SKERRY_F16, {0x6800, 0x3C00, 0x3C00}), 0x6801);
  EXPECT_EQ(added<uint16_t>(SKERRY_BF16, {0x4380, 0x3F80, 0x3F80}), 0x4381);
  // Ties go to even: 256 + 1, and 258 + 1.
  EXPECT_EQ(added<uint16_t>(SKERRY_BF16, {0x4380, 0x3F80}), 0x4380);
  EXPECT_EQ(added<uint16_t>(SKERRY_BF16, {0x4381, 0x3F80}), 0x4382);
  EXPECT_GT(added<uint16_t>(SKERRY_BF16, {0x7F80, 0xFF80}) & 0x7FFF, 0x7F80);
}

TEST(Tensors, CopyOnlyAlongTheirOwnEntries) {
  Pattern pattern = makePattern(coo32, {9}, {{2}, {7}});
  Tensor sparse = take(Tensor::allocate(pattern, SKERRY_F32, {}));
  Tensor dense = take(Tensor::allocate({}, SKERRY_F32, Numbers{2}));
  float out[2];
  EXPECT_THAT(
      sparse.copyAsGiven(makePattern(coo32, {9}, {{2}, {8}}), out).message(),
      HasSubstr("are not the pattern's"));
  EXPECT_THAT(dense.copyAsGiven(pattern, out).message(), HasSubstr("dense"));
  EXPECT_THAT(sparse.copyAsGiven(pattern, nullptr).message(),
              HasSubstr("is null"));
}

constexpr SkerryType csrType{SKERRY_F32, SKERRY_CSR, SKERRY_I32, 0, 2, {-1, 4}};
constexpr SkerryType vectorType{SKERRY_F32, SKERRY_DENSE, 0, 0, 1, {-1}};

std::string argumentFailure(const Tensor &tensor, const SkerryType &type) {
  SkerryTensor *arguments[] = {nullptr, tensor.get()};
  int64_t shape[SKERRY_MAX_RANK];
  Frame frame;
  return frame.failure(skerryFrameArgument(frame, arguments, 1, &type, shape));
}

TEST(Frames, CheckArguments) {
  auto sparse = [](Layout layout, const Numbers &shape, int64_t element) {
    return take(Tensor::allocate(makePattern(layout, shape, {}), element, {}));
  };
  EXPECT_EQ(argumentFailure(sparse(csr32, {3, 5}, SKERRY_F32), csrType),
            "argument 1: expected tensor<?x4xf32, #skerry.csr<i32>>, but got "
            "tensor<3x5xf32, #skerry.csr<i32>>");
  for (const Tensor &wrong :
       {sparse(csr32, {3, 4}, SKERRY_F64), sparse(csr64, {3, 4}, SKERRY_F32),
        sparse(coo32, {3, 4}, SKERRY_F32), sparse(csr32, {3, 4, 4}, SKERRY_F32),
        take(Tensor::allocate({}, SKERRY_F32, Numbers{3, 4}))})
    EXPECT_THAT(argumentFailure(wrong, csrType),
                HasSubstr("got " + toString(wrong.type())));
  EXPECT_THAT(argumentFailure({}, csrType), HasSubstr("but got null"));
}

TEST(Repeats, AreAddedAccuratelyHoweverMany) {
  // In f32, each later term would vanish beside the first.
  std::vector<float> values(4097, 1);
  values[0] = 0x1p24f;
  Pattern pattern = makePattern(coo32, {1}, Cells(values.size(), Cell{0}));
  Tensor sum = take(Tensor::create(pattern, SKERRY_F32, {}, values.data()));
  EXPECT_THAT(sum.values<float>(), ElementsAre(0x1p24f + 4096));
}

TEST(Frames, TakeAnyByteButZeroAsTrue) {
  std::vector<uint8_t> bytes(100'000, 1);
  bytes[7] = 0;
  const std::vector<uint8_t> wanted = bytes;
  Tensor mask =
      take(Tensor::create({}, SKERRY_I1, Numbers{100'000}, bytes.data()));
  Frame frame;
  auto read = [&] {
    SkerryTensor *argument = mask.get();
    int64_t extent = 0;
    return static_cast<const uint8_t *>(
        skerryFrameArgument(frame, &argument, 0, &mask.type(), &extent));
  };
  EXPECT_EQ(read(), bytes.data());
  bytes[60'000] = 2;
  bytes[99'999] = 128;
  EXPECT_TRUE(std::equal(wanted.begin(), wanted.end(), read()));
  EXPECT_EQ(bytes[60'000], 2);
}

TEST(Frames, HandOverResultsThatOutliveAllElse) {
  CountingAllocator allocator;
  SkerryTensor *results[2] = {};
  {
    Context context = withThreads(1, allocator.options());
    float input[] = {1, 2};
    Pattern pattern = makePattern(csr32, {3, 4}, {{0, 1}, {2, 3}}, context);
    Tensor argument = take(Tensor::create(pattern, SKERRY_F32, {}, input));
    SkerryTensor *arguments[] = {argument.get()};

    Frame frame(context);
    int64_t shape[2], none = 0;
    EXPECT_EQ(skerryFrameArgument(frame, arguments, 0, &csrType, shape), input);
    EXPECT_THAT(shape, ElementsAre(3, 4));
    float *values = frame.allocate<float>(2);
    values[0] = 5, values[1] = 6;
    ASSERT_TRUE(skerryFrameResult(frame, &csrType, shape,
                                  skerryArgumentPattern(arguments, 0), values));
    skerryFrameRelease(frame, values);
    ASSERT_TRUE(skerryFrameResult(frame, &vectorType, &none, nullptr,
                                  frame.allocate<float>(0)));
    frame.allocate<float>(100);
    ASSERT_TRUE(frame.end(results).ok());
    EXPECT_EQ(skerryTensorPattern(results[0]), pattern.get());
  }
  {
    Tensor sparse(results[0]), empty(results[1]);
    EXPECT_THAT(valuesOf<float>(sparse), ElementsAre(5, 6));
    EXPECT_EQ(cellsOf(sparse.pattern().get()), (Cells{{0, 1}, {2, 3}}));
    EXPECT_EQ(toString(empty.type()), "tensor<0xf32>");
  }
  EXPECT_EQ(allocator.liveBuffers(), 0);
}

TEST(Frames, KeepTheFirstFailureAndGiveNoResults) {
  Context context = withThreads(1);
  Frame frame(context);
  int64_t count = 3;
  skerryFrameResult(frame, &vectorType, &count, nullptr,
                    frame.allocate<float>(count));
  skerryFrameFail(frame, "a{}.mlir:1:2", "{} is not {} %s",
                  Numbers{-5, INT64_MAX}.data());
  skerryFrameFail(frame, "", "later", nullptr);
  SkerryTensor *result = nullptr;
  Status status = frame.end(&result);
  EXPECT_EQ(status.code(), SKERRY_INVALID_INPUT);
  EXPECT_EQ(status.message(), "a{}.mlir:1:2: -5 is not 9223372036854775807 %s");
  EXPECT_EQ(result, nullptr);
  EXPECT_EQ(context.statistic(SKERRY_CURRENT_BYTES), 0);
  EXPECT_EQ(Status(skerryFrameEnd(nullptr, nullptr)).code(),
            SKERRY_OUT_OF_MEMORY);
}

TEST(Frames, RefuseAnInconsistentResult) {
  int64_t shape[] = {3, 4};
  Frame tooShort, foreign, otherFormat;
  EXPECT_THAT(
      tooShort.failure(skerryFrameResult(tooShort, &vectorType, shape, nullptr,
                                         tooShort.allocate<float>(2))),
      HasSubstr("does not hold the 3 values"));
  EXPECT_THAT(foreign.failure(skerryFrameResult(foreign, &vectorType, shape,
                                                nullptr, shape)),
              HasSubstr("does not hold"));
  EXPECT_THAT(otherFormat.failure(
                  skerryFrameResult(otherFormat, &csrType, shape,
                                    makePattern(coo32, {3, 4}, {}).get(),
                                    otherFormat.allocate<float>(0))),
              HasSubstr("has the pattern of tensor<3x4xf32, #skerry.coo"));
}

TEST(Frames, CountEachReference) {
  CountingAllocator allocator;
  Context context = withThreads(1, allocator.options());
  Frame frame(context);
  std::vector<const void *> held;
  {
    Pattern pattern = makePattern(coo32, {9}, {{2}}, context);
    for (int i = 0; i < 20'000; ++i) {
      held.push_back(frame.allocate<char>(1));
      held.push_back(skerryFrameCoordinates(frame, "", pattern.get(), 0));
    }
  }
  std::multiset<const void *> left(held.begin(), held.end());
  std::shuffle(held.begin(), held.end(), std::mt19937(1));
  int64_t live = 20'001;
  for (const void *pointer : held) {
    skerryFrameRelease(frame, pointer);
    left.erase(left.find(pointer));
    live -= !left.contains(pointer);
    ASSERT_EQ(allocator.liveBuffers(), live);
  }
}

} // namespace
} // namespace skerry::testing
