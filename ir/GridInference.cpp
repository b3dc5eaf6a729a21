// The type rules of convolution and pooling.

#include "skerry/ir/Inference.h"
#include "skerry/ir/TensorTypes.h"

using namespace mlir;
using namespace skerry;

using Tensor = Inference::Tensor;

bool Inference::checkSteps(StringRef name, Integers steps, int64_t axes,
                           int64_t least) const {
  int64_t count = std::ssize(steps);
  bool hasSides = least == 0;
  if (count > 1 && count != axes && !(hasSides && count == 2 * axes))
    return bool(fail("needs one number in '", name, "', or ",
                     hasSides ? "one or two" : "one", " for each of the ", axes,
                     " axes of space, but got ", count));
  for (int64_t step : steps)
    if (step < least || step > Strides::limit)
      return bool(fail("needs numbers from ", least, " to 2^31 - 1 in '", name,
                       "', but got ", step));
  return true;
}

Tensor Inference::slide(Tensor x, const Strides &strides) const {
  int64_t axes = x.getRank() - 2;
  if (axes < 1 || axes > 3 || !isSparse(x) || Format::of(x).denseDims > 1)
    return fail("needs a sparse grid, with a batch axis, 1 to 3 sparse axes of "
                "space and the channels, but got ",
                x);
  if (strides.same && !strides.padding.empty())
    return fail("takes 'padding' or 'same', but not both");
  if (!checkSteps("stride", strides.stride, axes, 1) ||
      !checkSteps("padding", strides.padding, axes, 0) ||
      !checkSteps("dilation", strides.dilation, axes, 1))
    return {};
  Shape shape(x.getShape());
  std::fill(shape.begin() + 1, shape.end() - 1, ShapedType::kDynamic);
  return make(shape, x.getElementType(),
              Format{SKERRY_COO, Format::of(x).index, 1}.getEncoding());
}

Tensor Inference::convolution(Value x, Value weight, Value bias, Value like,
                              const Strides &strides, int64_t groups) const {
  Tensor grid = getTensorType(x), taps = getTensorType(weight);
  Tensor result = slide(grid, strides);
  if (!result || !checkElements(grid, taps))
    return {};
  if (taps.getRank() != grid.getRank())
    return fail("needs a weight of rank ", grid.getRank(),
                ", with the kernel's extents and then the channels in and out, "
                "but got ",
                taps);
  if (bias && getTensorType(bias).getRank() != 1)
    return fail("needs a vector as the bias, but got ", bias.getType());
  if (bias && !checkElements(grid, getTensorType(bias)))
    return {};
  if (groups > Strides::limit)
    return fail("needs fewer than 2^31 groups");
  Shape shape(result.getShape());
  if (like) {
    Tensor cells = getTensorType(like);
    if (cells.getRank() != grid.getRank())
      return fail("cannot go from ", grid, " to the cells of ", cells);
    if (!(result = slide(cells, strides)))
      return {};
    shape.assign(cells.getShape().begin(), cells.getShape().end());
  }
  shape.back() = taps.getShape().back();
  return make(shape, grid.getElementType(), result.getEncoding());
}

Tensor Inference::pool(Value x, Integers kernel, const Strides &strides) const {
  Tensor result = slide(getTensorType(x), strides);
  if (kernel.empty())
    return fail("needs the extents of a 'kernel'");
  return result && checkSteps("kernel", kernel, result.getRank() - 2, 1)
             ? result
             : Tensor();
}
