// The rows in Eigen, for in_eigen.py. Gradients are spelled out, and OpenMP
// shares blocks or rows among the threads. Eigen checks no index.
#include <Eigen/Dense>
#include <Eigen/Sparse>
#include <unsupported/Eigen/SpecialFunctions>

#include <numbers>
#include <utility>

using Eigen::Dynamic;
using Eigen::Index;
using Eigen::Map;

using Matrix = Eigen::Matrix<float, Dynamic, Dynamic, Eigen::RowMajor>;
using Csr = Eigen::SparseMatrix<float, Eigen::RowMajor>;
template <typename T>
using Flat = Eigen::Array<T, Dynamic, 1>;

/// A dense or CSR matrix in the caller's memory. A vector is one column.
struct Operand {
  Index rows, columns, count;
  int *offsets, *indices;
  void *values;

  template <typename T = float>
  Map<Flat<T>> flat() const {
    return {static_cast<T *>(values), count};
  }
  Map<Matrix> dense() const { return {flat().data(), rows, columns}; }
  Map<Csr> csr() const { return csr(flat().data()); }
  Map<Csr> csr(float *other) const {
    return {rows, columns, count, offsets, indices, other};
  }
  /// The part of `entries` that belongs to a row.
  auto ofRow(Index row, auto &entries) const {
    return entries.segment(offsets[row], offsets[row + 1] - offsets[row]);
  }
};

namespace {

/// Temporaries of this many elements stay in the first cache.
constexpr Index blockSize = 1024;
template <typename T>
using Block = Eigen::Array<T, Dynamic, 1, 0, blockSize>;

/// Adds up body(start, size) over the blocks of `count` elements.
double sumBlocks(Index count, auto body) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (Index start = 0; start < count; start += blockSize)
    sum += body(start, std::min(blockSize, count - start));
  return sum;
}

void assign(auto &&target, const auto &source) {
  sumBlocks(target.size(), [&](Index start, Index size) {
    target.segment(start, size) = source.segment(start, size);
    return 0;
  });
}

void forRows(Index rows, auto body) {
#pragma omp parallel for schedule(dynamic, 128)
  for (Index row = 0; row < rows; ++row)
    body(row);
}

void inParallel(auto first, auto second) {
#pragma omp parallel sections
  {
#pragma omp section
    first();
#pragma omp section
    second();
  }
}

template <typename Stored, typename T>
void chain(const Operand &x, const Operand &y, const Operand &dx) {
  using Real = Eigen::NumTraits<T>::Real;
  Flat<T> sums((x.count + blockSize - 1) / blockSize);
  sumBlocks(x.count, [&](Index start, Index size) {
    auto values = x.flat<Stored>();
    Block<T> t =
        (Real(1.5) * values.segment(start, size).template cast<T>()).tanh();
    sums[start / blockSize] = t.square().log1p().sum();
    dx.flat<Stored>().segment(start, size) =
        (Real(3) * t * (T(1) - t.square()) / (T(1) + t.square()))
            .conjugate()
            .template cast<Stored>();
    return 0;
  });
  y.flat<Stored>()[0] = Stored(sums.sum());
}

/// The sum of the rows, each thread taking half of them.
void sumRows(Index rows, const Operand &y, auto sumOf) {
  Eigen::RowVectorXf top, bottom;
  inParallel([&] { top = sumOf(0, rows / 2); },
             [&] { bottom = sumOf(rows / 2, rows - rows / 2); });
  y.flat() = (top + bottom).transpose();
}

/// Where each write of index_put goes: a row, or a cell.
Eigen::ArrayXi getTargets(const Operand &x, const Operand &rows,
                          const Operand &columns) {
  Eigen::ArrayXi targets(rows.count);
  assign(targets, rows.flat<int>() * int(x.columns) + columns.flat<int>());
  return targets;
}

void sample(const Operand &p, const Operand &a, const Operand &b, float *y) {
  forRows(p.rows, [&](Index row) {
    for (int entry = p.offsets[row]; entry < p.offsets[row + 1]; ++entry)
      y[entry] = a.dense().row(row).dot(b.dense().row(p.indices[entry]));
  });
}

/// `t` is a transposed pattern, whose values are the entries' sources.
void multiplyTransposed(const Operand &t, const auto &values, const Operand &b,
                        const Operand &y) {
  Flat<float> moved(t.count);
  assign(moved, values(t.flat<int>()));
  y.dense().noalias() = t.csr(moved.data()) * b.dense();
}

} // namespace

// Each takes its inputs, then its results.
extern "C" {
using In = const Operand &;

int version() { return 100 * EIGEN_WORLD_VERSION + EIGEN_MAJOR_VERSION; }

void unaryTanh(In x, In y) { assign(y.flat(), x.flat().tanh()); }
void unarySin(In x, In y) { assign(y.flat(), x.flat().sin()); }
void unaryRelu(In x, In y) { assign(y.flat(), x.flat().max(0.f)); }
void unaryAsinh(In x, In y) { assign(y.flat(), x.flat().asinh()); }
void unaryLog1p(In x, In y) { assign(y.flat(), x.flat().log1p()); }
void copyValues(In x, In y) { assign(y.flat(), x.flat()); }
void gather(In x, In ids, In y) { assign(y.flat(), x.flat()(ids.flat<int>())); }

void scatter(In x, In ids, In y) {
  assign(y.flat(), Flat<float>::Zero(y.count));
  sumBlocks(x.count, [&](Index start, Index size) {
    y.flat()(ids.flat<int>().segment(start, size)) =
        x.flat().segment(start, size);
    return 0;
  });
}

void chainFloat32(In x, In y, In dx) { chain<float, float>(x, y, dx); }
void chainFloat64(In x, In y, In dx) { chain<double, double>(x, y, dx); }
void chainBfloat16(In x, In y, In dx) {
  chain<Eigen::bfloat16, float>(x, y, dx);
}
void chainComplex64(In x, In y, In dx) {
  chain<std::complex<float>, std::complex<float>>(x, y, dx);
}

void logLoss(In pred, In label, In y, In dpred) {
  y.flat()[0] = sumBlocks(pred.count, [&](Index start, Index size) {
    Map<Flat<float>> p(&pred.flat()[start], size),
        t(&label.flat()[start], size);
    dpred.flat().segment(start, size) =
        (1 - t) / (1 - p + 1e-4f) - t / (p + 1e-4f);
    return -(t * (p + 1e-4f).log() + (1 - t) * (1 - p + 1e-4f).log()).sum();
  });
}

void rankLoss(In label, In left, In right, In y, In dleft, In dright) {
  y.flat()[0] = sumBlocks(label.count, [&](Index start, Index size) {
    auto part = [&](In x) { return Map<Flat<float>>(&x.flat()[start], size); };
    Block<float> d = part(left) - part(right);
    part(dleft) = d.logistic() - part(label);
    part(dright) = -part(dleft);
    return (d.max(0.f) + (-d.abs()).exp().log1p() - part(label) * d).sum();
  });
}

void sumAll(In x, In y) {
  y.flat()[0] = sumBlocks(x.count, [&](Index start, Index size) {
    return x.flat().segment(start, size).sum();
  });
}

void sumEachRow(In x, In y) {
  forRows(x.rows, [&](Index row) { y.flat()[row] = x.dense().row(row).sum(); });
}

void sumEachColumn(In x, In y) {
  sumRows(x.rows, y, [&](Index start, Index size) -> Eigen::RowVectorXf {
    return Eigen::RowVectorXf::Ones(size) * x.dense().middleRows(start, size);
  });
}

void window(In x, In y, In dx) {
  Matrix padded(x.rows + 32, x.columns + 32),
      dpadded(x.rows + 32, x.columns + 32);
  forRows(padded.rows(), [&](Index row) {
    padded.row(row).setConstant(0.5f);
    dpadded.row(row).setZero();
    if (row >= 16 && row < x.rows + 16)
      padded.row(row).segment(16, x.columns) = x.dense().row(row - 16);
  });
  Flat<float> sums(x.rows);
  forRows(x.rows, [&](Index row) {
    auto of = [&](Matrix &m) {
      return m.row(m.rows() - 9 - row).segment(24, x.columns).reverse();
    };
    Eigen::Array<float, 1, Dynamic> z = 1.5f * of(padded).array() + 0.1f;
    sums[row] = z.erf().sum();
    of(dpadded) = 3 * std::numbers::inv_sqrtpi_v<float> * (-z.square()).exp();
  });
  forRows(x.rows, [&](Index row) {
    dx.dense().row(row) = dpadded.row(row + 16).segment(16, x.columns);
  });
  y.flat()[0] = sums.sum();
}

// Repeated writes would race, so one thread makes them while the other works on
// the gradients.

void addRows(In x, In values, In ids, In g, In y, In dx, In dvalues) {
  auto targets = ids.flat<int>();
  inParallel(
      [&] {
        y.flat() = x.flat();
        for (Index i = 0; i < ids.count; ++i)
          y.dense().row(targets[i]) += values.dense().row(i);
      },
      [&] {
        dx.flat() = g.flat();
        for (Index i = 0; i < ids.count; ++i)
          dvalues.dense().row(i) = g.dense().row(targets[i]);
      });
}

void setRows(In x, In values, In ids, In g, In y, In dx, In dvalues) {
  auto targets = ids.flat<int>();
  inParallel(
      [&] {
        y.flat() = x.flat();
        for (Index i = 0; i < ids.count; ++i)
          y.dense().row(targets[i]) = values.dense().row(i);
      },
      [&] {
        dx.flat() = g.flat();
        for (Index i = ids.count; i--;) {
          dvalues.dense().row(i) = dx.dense().row(targets[i]);
          dx.dense().row(targets[i]).setZero();
        }
      });
}

void addCells(In x, In values, In rows, In columns, In g, In y, In dx,
              In dvalues) {
  Eigen::ArrayXi cells = getTargets(x, rows, columns);
  Map<Eigen::ArrayXi> targets(cells.data(), cells.size());
  inParallel(
      [&] {
        y.flat() = x.flat();
        y.flat()(targets) += values.flat();
      },
      [&] {
        dx.flat() = g.flat();
        dvalues.flat() = g.flat()(targets);
      });
}

void setCells(In x, In values, In rows, In columns, In g, In y, In dx,
              In dvalues) {
  Eigen::ArrayXi cells = getTargets(x, rows, columns);
  Map<Eigen::ArrayXi> targets(cells.data(), cells.size());
  inParallel(
      [&] {
        y.flat() = x.flat();
        y.flat()(targets) = values.flat();
      },
      [&] {
        auto unclaimed = dx.flat();
        unclaimed = g.flat();
        for (Index i = targets.size(); i--;)
          dvalues.flat()[i] = std::exchange(unclaimed[targets[i]], 0);
      });
}

/// Transposes one or two matrices. The results last until the next call.
void transpose(int count, const Operand *inputs, Operand *results) {
  static Csr kept[2];
#pragma omp parallel for
  for (int i = 0; i < count; ++i) {
    Csr &t = kept[i] = Csr();
    t = inputs[i].csr().transpose();
    results[i] = {t.rows(),          t.cols(),          t.nonZeros(),
                  t.outerIndexPtr(), t.innerIndexPtr(), t.valuePtr()};
  }
}

void sumSparseColumns(In a, In y) {
  sumRows(a.rows, y, [&](Index start, Index size) -> Eigen::RowVectorXf {
    return Eigen::RowVectorXf::Ones(size) * a.csr().middleRows(start, size);
  });
}

void sumSparseRows(In a, In y) {
  auto values = a.flat();
  forRows(a.rows,
          [&](Index row) { y.flat()[row] = a.ofRow(row, values).sum(); });
}

void multiplyByOnes(In a, In y) {
  y.flat().matrix().noalias() = a.csr() * Eigen::VectorXf::Ones(a.columns);
}

void spmm(In p, In v, In y) { y.dense().noalias() = p.csr() * v.dense(); }
void sddmm(In p, In q, In k, In y) { sample(p, q, k, y.flat().data()); }

void spmmGradients(In p, In v, In g, In t, In y, In dp, In dv) {
  spmm(p, v, y);
  sddmm(p, g, v, dp);
  multiplyTransposed(t, p.flat(), g, dv);
}

void attention(In p, In q, In k, In v, In g, In t, In y, In dq, In dk, In dv) {
  Flat<float> weights(p.count), slopes(p.count);
  sample(p, q, k, weights.data());
  sample(p, g, v, slopes.data());
  forRows(p.rows, [&](Index row) {
    if (auto w = p.ofRow(row, weights); w.size() != 0)
      w = 0.125f * (w - w.maxCoeff());
  });
  assign(weights, weights.exp());
  forRows(p.rows, [&](Index row) {
    auto w = p.ofRow(row, weights), d = p.ofRow(row, slopes);
    w *= 1 / w.sum();
    d = 0.125f * w * (d - (w * d).sum());
  });
  y.dense().noalias() = p.csr(weights.data()) * v.dense();
  dq.dense().noalias() = p.csr(slopes.data()) * k.dense();
  multiplyTransposed(t, slopes, q, dk);
  multiplyTransposed(t, weights, g, dv);
}

} // extern "C"
