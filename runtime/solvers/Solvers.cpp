// The C functions: batches, element types, and what is kept on a pattern.
#include "skerry/runtime/solvers/Factorization.h"

#include <vector>

using namespace skerry::solvers;

struct SkerryFactors {
  virtual ~SkerryFactors() = default;
  virtual const void *solve(SkerryFrame *frame, const char *where,
                            const void *rhs, int64_t columns,
                            bool adjoint) const = 0;
};

template <typename T>
static void destroy(void *object) {
  delete static_cast<T *>(object);
}

namespace {
template <typename Element, typename Scalar>
class Batch final : public SkerryFactors {
public:
  Batch(int64_t size, SkerryPattern *pattern, SkerryStructure structure)
      : size(size), pattern(pattern), structure(structure) {
    if (pattern)
      skerryPatternRetain(pattern);
  }
  ~Batch() override {
    if (pattern && !members.empty()) {
      int64_t bytes = members.back()->bytes();
      skerryPatternKeep(pattern, getKey(), members.back().release(), bytes,
                        destroy<Member>);
    }
    skerryPatternRelease(pattern);
  }

  /// False if it is cancelled.
  bool factor(SkerryFrame *frame, const void *values, int64_t count) {
    int64_t stored = pattern ? skerryPatternNnz(pattern) : size * size;
    for (int64_t i = 0; size > 0 && i < count; ++i) {
      std::unique_ptr<Member> member = makeMember();
      const Element *own = static_cast<const Element *>(values) + i * stored;
      member->factor(Vector<Element>::Map(own, stored).template cast<Scalar>());
      members.push_back(std::move(member));
      if (!skerryFramePoll(frame))
        return false;
    }
    return true;
  }

  const void *solve(SkerryFrame *frame, const char *where, const void *rhs,
                    int64_t columns, bool adjoint) const override {
    const int64_t extents[] = {std::ssize(members), size, columns};
    const auto *from = static_cast<const Element *>(rhs);
    auto *all = static_cast<Element *>(
        skerryFrameAllocate(frame, where, sizeof(Element), 3, extents));
    Element *to = all;
    for (const std::unique_ptr<Member> &member : members) {
      if (!skerryFramePoll(frame) || columns == 0)
        break;
      Matrix<Scalar> x = Matrix<Element>::Map(from, columns, size)
                             .transpose()
                             .template cast<Scalar>();
      member->solve(x, adjoint);
      Matrix<Element>::Map(to, columns, size) =
          x.transpose().template cast<Element>();
      from += x.size();
      to += x.size();
    }
    return skerryFramePoll(frame) ? all : nullptr;
  }

private:
  using Member = Factorization<Scalar>;

  int64_t getKey() const {
    return 2 * structure + Eigen::NumTraits<Scalar>::IsComplex;
  }

  std::unique_ptr<Member> makeMember() const {
    if (!pattern)
      return makeDense<Scalar>(size, structure);
    if (void *kept = skerryPatternTake(pattern, getKey()))
      return std::unique_ptr<Member>(static_cast<Member *>(kept));
    SkerryIndices indices;
    skerryPatternIndices(pattern, &indices);
    return makeSparse<Scalar>(indices, structure);
  }

  int64_t size;
  SkerryPattern *pattern;
  SkerryStructure structure;
  std::vector<std::unique_ptr<Member>> members;
};
} // namespace

/// Gives null in place of an exception, which the frame records.
template <typename Body>
static auto guard(SkerryFrame *frame, const char *where, Body body) noexcept
    -> decltype(body()) {
  try {
    return body();
  } catch (const Refusal &refusal) {
    skerryFrameFailWith(frame, where, SKERRY_INVALID_INPUT, refusal.what());
  } catch (...) {
    skerryFrameFailWith(frame, where, SKERRY_OUT_OF_MEMORY,
                        "out of memory: the matrix's factors do not fit");
  }
  return nullptr;
}

SkerryFactors *skerrySolverFactor(SkerryFrame *frame, const char *where,
                                  const void *values, int64_t element,
                                  int64_t count, int64_t size,
                                  SkerryPattern *pattern, int64_t structure) {
  auto factor = [&]<typename Element, typename Scalar>(Element, Scalar) {
    auto batch = std::make_unique<Batch<Element, Scalar>>(
        size, pattern, static_cast<SkerryStructure>(structure));
    if (!batch->factor(frame, values, count))
      batch.reset();
    return static_cast<SkerryFactors *>(skerryFrameAdopt(
        frame, where, static_cast<SkerryFactors *>(batch.release()),
        destroy<SkerryFactors>));
  };
  return guard(frame, where, [&] {
    using std::complex;
    switch (element) {
    case SKERRY_F32:
      return factor(float(), double());
    case SKERRY_F64:
      return factor(double(), double());
    case SKERRY_COMPLEX_F32:
      return factor(complex<float>(), complex<double>());
    default:
      return factor(complex<double>(), complex<double>());
    }
  });
}

const void *skerrySolverSolve(SkerryFrame *frame, const char *where,
                              SkerryFactors *factors, const void *rhs,
                              int64_t columns, int64_t adjoint) {
  return guard(frame, where, [&] {
    return factors->solve(frame, where, rhs, columns, adjoint != 0);
  });
}
