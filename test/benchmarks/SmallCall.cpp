// Times a program for chain+g on 1,000 entries, called through the C API,
// beside a vectorized loop. Prints each round's nanoseconds as JSON.
#include "skerry/codegen/Function.h"

#include <Eigen/Core>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <random>

using namespace skerry;

namespace {

constexpr int count = 1000;

[[gnu::noinline]] float plainLoop(const float *x, float *dx) {
  float sum = 0;
  auto step = [&]<int Lanes>(int start, int end) {
    using Vector = Eigen::Array<float, Lanes, 1>;
    Vector sums = Vector::Zero();
    for (int i = start; i < end; i += Lanes) {
      Vector t = (1.5f * Vector::Map(x + i)).tanh();
      sums += t.square().log1p();
      Vector::Map(dx + i) = 3 * t * (1 - t.square()) / (1 + t.square());
    }
    sum += sums.sum();
  };
  step.operator()<16>(0, count / 16 * 16);
  step.operator()<count % 16>(count / 16 * 16, count);
  return sum;
}

void check(const Status &status) {
  if (status.ok())
    return;
  std::fprintf(stderr, "%s\n", status.message().data());
  std::exit(1);
}

template <typename T>
T take(Result<T> result) {
  check(result.status());
  return std::move(*result);
}

/// The median over batches of calls, which are too short to time singly.
double nanoseconds(auto call) {
  using Clock = std::chrono::steady_clock;
  constexpr int batch = 100;
  std::vector<double> times(101);
  for (double &time : times) {
    Clock::time_point start = Clock::now();
    for (int i = 0; i < batch; ++i)
      call();
    time =
        std::chrono::duration<double, std::nano>(Clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2] / batch;
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 3) {
    std::fprintf(stderr, "Usage: %s PROGRAM_TEXT ROUNDS\n", argv[0]);
    return 1;
  }
  Function function = take(Function::compile(argv[1]));

  std::vector<int32_t> offsets(count + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  SkerryIndices diagonal{SKERRY_CSR,
                         SKERRY_I32,
                         2,
                         {count, count},
                         count,
                         offsets.data(),
                         {nullptr, offsets.data()}};
  Eigen::ArrayXf x(count), dx(count);
  std::mt19937 random;
  for (float &value : x)
    value = std::normal_distribution<float>()(random);
  Tensor a = take(Tensor::create(take(Pattern::create(diagonal)), SKERRY_F32,
                                 {}, x.data()));

  std::vector<Tensor> first = take(function.call({a}));
  float sum = plainLoop(x.data(), dx.data());
  if (!(std::abs(first[0].values<float>()[0] / sum - 1) < 1e-5f) ||
      !dx.isApprox(dx.Map(first[1].values<float>().data(), count), 1e-5f))
    check({SKERRY_INTERNAL_ERROR, "Skerry and the loop disagree"});

  SkerryTensor *argument = a.get(), *results[2];
  for (int round = std::atoi(argv[2]); round > 0; --round) {
    double called = nanoseconds([&] {
      check(Status(skerryFunctionCall(function.get(), nullptr, &argument, 1,
                                      results, 2)));
      for (SkerryTensor *result : results)
        skerryTensorRelease(result);
    });
    double plain = nanoseconds([&] {
      [[maybe_unused]] volatile float kept = plainLoop(x.data(), dx.data());
    });
    std::printf("{\"skerry_ns\": %.1f, \"loop_ns\": %.1f}\n", called, plain);
  }
}
