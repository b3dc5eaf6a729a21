// The elementwise ops, by <cmath> and <complex> in long double.

#include "skerry/test/ops/Reference.h"

#include <algorithm>
#include <map>

namespace skerry::testing {

static bool isAnyOf(std::string_view name,
                    std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name);
}

void allowRounding(Cell &cell, Element element, Real size) {
  if (!isIn(element, Inexact)) {
    cell.value = convert(cell.value, i64, element);
    return;
  }
  if (size == 0 || !std::isfinite(size + std::abs(cell.value)))
    return;
  Real stored = getEpsilon(element);
  Real computed = std::min(stored, getEpsilon(f32));
  // The last term is for denormals.
  cell.error += computed * size + stored * (std::abs(cell.value) + 0x1p-14L);
}

/// Adds how far the value moves as one operand does within its error. Tells
/// whether the slope changes abruptly there.
static bool propagate(Cell &cell, const Formula &formula, Element element,
                      Number *at, size_t operand, Number error) {
  Number center = at[operand];
  at[operand] = center + error;
  Number above = formula(element, at) - cell.value;
  at[operand] = center - error;
  Number below = formula(element, at) - cell.value;
  at[operand] = center;
  cell.error += std::max(std::abs(above), std::abs(below));
  return std::abs(above + below) >
         0.05L * std::abs(above - below) + 1e-17L * std::abs(cell.value);
}

/// Applies `formula` to operands of one shape, where the op stores a value.
static Array evaluate(std::string_view name, const std::vector<Array> &operands,
                      Element element, const Formula &formula) {
  Element given = operands[0].type.element;
  Type type = operands[0].type;
  type.element = element;
  if (!type.layout.isSparse())
    type.layout = operands.back().type.layout;
  bool isUnion = isAnyOf(name, {"add", "sub"}), isProduct = name == "mul";
  bool exact =
      isAnyOf(name, {"cast", "compare", "select", "maximum", "minimum",
                     "copysign", "complex", "neg", "conj", "real", "imag",
                     "relu", "relu6", "isnan", "floor", "rint"}) ||
      (isAnyOf(name, {"abs", "sign"}) && !isIn(given, Complexes));

  Array result(type);
  for (size_t i = 0; i < result.cells.size(); ++i) {
    Cell &cell = result.cells[i];
    bool first = operands[0].cells[i].stored;
    bool last = operands.back().cells[i].stored;
    cell.stored = isUnion ? first || last : isProduct ? first && last : first;
    if (!cell.stored)
      continue;
    Number at[3];
    Real size = 0;
    for (size_t n = 0; n < operands.size(); ++n)
      size += std::abs(at[n] = operands[n].cells[i].value);
    cell.value = formula(given, at);
    for (size_t n = 0; n < operands.size(); ++n) {
      Real error = operands[n].cells[i].error;
      if (error > 0)
        result.nearKink |= propagate(cell, formula, given, at, n, error);
      if (error > 0 && isIn(operands[n].type.element, Complexes))
        result.nearKink |= propagate(cell, formula, given, at, n, {0, error});
    }
    if (!exact)
      allowRounding(cell, element,
                    8 * ((isProduct ? 0 : size) + std::abs(cell.value)));
  }
  return result;
}

static Value emitElementwise(const std::string &name, Values operands,
                             const std::string &attributes, Element element,
                             const Formula &formula) {
  Shape shape;
  for (Value operand : operands)
    shape = broadcastShapes(shape, operand->type.shape);
  std::vector<Array> arrays;
  for (Value &operand : operands) {
    operand = makeStretchable(operand, shape);
    arrays.push_back(broadcastTo(*operand, shape));
  }
  return operands[0].program->emit(name, operands, attributes,
                                   evaluate(name, arrays, element, formula));
}

/// A formula from a generic function, which gets integers, reals or complex
/// numbers, as far as they are among `Accepted`.
template <Kinds Accepted, typename Function>
static Formula lift(Function function) {
  return [=](Element element, const Number *at) -> Number {
    auto call = [&](auto x, auto y) {
      if constexpr (std::is_invocable_v<Function, decltype(x)>)
        return function(x);
      else
        return function(x, y);
    };
    if constexpr (bool(Accepted & Integers)) {
      auto x = static_cast<__int128>(isIn(element, Inexact) ? 0 : at[0].real());
      auto y = static_cast<__int128>(isIn(element, Inexact) ? 0 : at[1].real());
      if (element == ui64)
        return static_cast<int64_t>(call(uint64_t(x), uint64_t(y)));
      if (!isIn(element, Inexact))
        return static_cast<int64_t>(call(x, y));
    }
    if constexpr (bool(Accepted & Complexes))
      if (isIn(element, Complexes))
        return call(at[0], at[1]);
    return call(at[0].real(), at[1].real());
  };
}

template <Kinds Accepted, typename Function>
static Unary define(std::string name, Function function, Real low = -2,
                    Real high = 2, std::string attributes = {}) {
  return {std::move(name),      Accepted, lift<Accepted>(function), low, high,
          std::move(attributes)};
}

static bool isNan(Number x) {
  return std::isnan(x.real()) || std::isnan(x.imag());
}

static Unary definePow(Real factor, Real low) {
  return define<Floats>(
      "pow", [=](Real x) { return std::pow(x, factor); }, low, 2,
      concat("factor = ", factor));
}

const std::vector<Unary> &getUnaryOps() {
  // clang-format off
  static const std::vector<Unary> ops = {
    define<Inexact>("sin", [](auto x) { return std::sin(x); }),
    define<Inexact>("cos", [](auto x) { return std::cos(x); }),
    define<Inexact>("tan", [](auto x) { return std::tan(x); }, -1, 1),
    define<Inexact>("asin", [](auto x) { return std::asin(x); }, -0.75, 0.75),
    define<Inexact>("atan", [](auto x) { return std::atan(x); }, -0.75, 0.75),
    define<Inexact>("sinh", [](auto x) { return std::sinh(x); }),
    define<Inexact>("cosh", [](auto x) { return std::cosh(x); }),
    define<Inexact>("tanh", [](auto x) { return std::tanh(x); }, -1, 1),
    define<Inexact>("asinh", [](auto x) { return std::asinh(x); }, -0.75, 0.75),
    define<Inexact>("atanh", [](auto x) { return std::atanh(x); }, -0.75, 0.75),
    define<Inexact>("exp", [](auto x) { return std::exp(x); }),
    define<Inexact>("expm1", [](auto x) { return 2.L * std::exp(x / 2.L) * std::sinh(x / 2.L); }),
    define<Inexact>("log", [](auto x) { return std::log(x); }, 0.5, 2.5),
    define<Inexact>("log1p", [](auto x) { return 2.L * std::atanh(x / (x + 2.L)); }, -0.75, 0.75),
    define<Inexact>("sqrt", [](auto x) { return std::sqrt(x); }, 0.5, 2.5),
    define<Floats>("erf", [](Real x) { return std::erf(x); }),
    define<Floats>("erfc", [](Real x) { return std::erfc(x); }),
    define<Floats>("acos", [](Real x) { return std::acos(x); }, -0.75, 0.75),
    define<Floats>("acosh", [](Real x) { return std::acosh(x); }, 1.5, 3.5),
    define<Floats>("log2", [](Real x) { return std::log2(x); }, 0.5, 2.5),
    define<Floats>("log10", [](Real x) { return std::log10(x); }, 0.5, 2.5),
    define<Floats>("cbrt", [](Real x) { return std::cbrt(x); }, 0.5, 2.5),
    define<Floats>("floor", [](Real x) { return std::floor(x); }, -8, 8),
    define<Floats>("rint", [](Real x) { return std::rint(x); }, -8, 8),
    define<Floats>("sigmoid", [](Real x) { return 1 / (1 + std::exp(-x)); }, -8, 8),
    define<Floats>("relu", [](Real x) { return std::max(x, 0.L); }, -8, 8),
    define<Floats>("relu6", [](Real x) { return std::clamp(x, 0.L, 6.L); }, -8, 8),
    define<Floats>("leaky_relu", [](Real x) { return x < 0 ? 0.01L * x : x; }),
    define<Floats>("leaky_relu", [](Real x) { return x < 0 ? -1.5L * x : x; }, -2, 2, "alpha = -1.5"),
    definePow(0, -2), definePow(1, -2), definePow(2, -2), definePow(3, -2),
    definePow(0.5, 0.5), definePow(1.75, 0.5), definePow(-1, 0.5),
    define<Inexact>("neg", [](auto x) { return -x; }),
    define<Inexact>("conj", [](auto x) { return std::conj(x); }),
    define<Inexact>("real", [](auto x) { return std::real(x); }),
    define<Inexact>("imag", [](auto x) { return std::imag(x); }),
    define<Numbers>("square", [](auto x) { return x * x; }, -20, 20),
    define<Numbers>("scale", []<typename T>(T x) { return T(3) * x + T(2); }, -100, 100, "scale = 3, bias = 2"),
    define<Numbers>("scale", []<typename T>(T x) { return T(3) * (x + T(2)); }, -100, 100, "scale = 3.0, bias = 2.0, bias_after_scale = false"),
    define<Numbers>("add_scalar", []<typename T>(T x) { return x + T(50); }, -100, 100, "value = 50"),
    define<Numbers>("div_scalar", []<typename T>(T x) { return x / T(7); }, -100, 100, "value = 7"),
    {"abs", Numbers, [](Element, const Number *x) { return std::abs(*x); }, -100, 100},
    {"sign", Numbers, [](Element, const Number *x) { return *x == 0.L || isNan(*x) ? *x : *x / std::abs(*x); }},
    {"isnan", Numbers, [](Element, const Number *x) { return isNan(*x); }},
  };
  // clang-format on
  return ops;
}

Value unary(const Unary &op, Value x) {
  Element element = x->type.element;
  if (isAnyOf(op.name, {"abs", "real", "imag"}))
    element = getRealPart(element);
  return emitElementwise(op.name, {x}, op.attributes,
                         op.name == "isnan" ? i1 : element, op.formula);
}

Value unary(std::string_view name, Value x) {
  return unary(*std::ranges::find(getUnaryOps(), name, &Unary::name), x);
}

Value scale(Value x, Real factor, Real bias) {
  return emitElementwise(
      "scale", {x},
      concat(std::showpoint, "scale = ", factor, ", bias = ", bias),
      x->type.element,
      lift<Numbers>([=]<typename T>(T x) { return T(factor) * x + T(bias); }));
}

Array castArray(const Array &x, Element element) {
  // Rounding is a staircase, whose steps are within the allowance.
  bool blur = isIn(element, Inexact);
  Array result =
      evaluate("cast", {x}, element, [&](Element from, const Number *at) {
        return convert(*at, from, element);
      });
  for (size_t i = 0; blur && i < x.cells.size(); ++i)
    if (x.cells[i].error > 0) {
      result.cells[i].error = x.cells[i].error;
      allowRounding(result.cells[i], element, x.cells[i].error);
    }
  // What may have underflowed may be false, though both ends of it are true.
  for (size_t i = 0; element == i1 && i < x.cells.size(); ++i)
    if (x.cells[i].error > std::abs(x.cells[i].value)) {
      result.cells[i].error = 1;
      result.nearKink = true;
    }
  result.nearKink &= !blur;
  return result;
}

Value cast(Value x, Element element, std::optional<Element> index) {
  Array result = castArray(*x, element);
  if (index && result.type.layout.isSparse())
    result.type.layout.index = *index;
  return x.program->emit("cast", {x}, "", result);
}

Value bitcast(Value x, Element element) {
  Tensor from = x->toTensor();
  Tensor to = Array(Type{element, x->type.shape}).toTensor();
  std::copy_n(static_cast<const char *>(from.data()),
              from.count() * skerryElementBytes(element),
              static_cast<char *>(to.data()));
  return x.program->emit("bitcast", {x}, "", Array(to));
}

Value stopGradient(Value x) {
  return x.program->emit("stop_gradient", {x}, "", *x);
}

Value failIf(Value x) {
  return x.program->emit("fail_if", {x}, "message = \"a cell is true\"", *x);
}

template <typename Function>
static Formula liftBits(Function function) {
  return [=](Element, const Number *at) -> Number {
    return static_cast<int64_t>(function(static_cast<__int128>(at[0].real()),
                                         static_cast<__int128>(at[1].real())));
  };
}

/// A negative count is as large as any.
static Formula defineShift(bool left) {
  return [=](Element element, const Number *at) -> Number {
    auto x = static_cast<__int128>(at[0].real());
    Real width = 8 * skerryElementBytes(element), given = at[1].real();
    auto count = static_cast<int>(given < 0 ? width : std::min(given, width));
    return static_cast<int64_t>(left ? x << count : x >> count);
  };
}

Value binary(const std::string &name, Value x, Value y) {
  static const std::map<std::string, Formula> formulas = {
      {"add", lift<Numbers>(std::plus())},
      {"sub", lift<Numbers>(std::minus())},
      {"mul", lift<Numbers>(std::multiplies())},
      {"div", lift<Numbers>(std::divides())},
      {"maximum", lift<Floats>([](Real x, Real y) {
         return std::isnan(y) ? y : std::max(x, y);
       })},
      {"minimum", lift<Floats>([](Real x, Real y) {
         return std::isnan(y) ? y : std::min(x, y);
       })},
      {"rem", lift<Floats>([](Real x, Real y) { return std::fmod(x, y); })},
      {"power", lift<Floats>([](Real x, Real y) { return std::pow(x, y); })},
      {"atan2", lift<Floats>([](Real x, Real y) { return std::atan2(x, y); })},
      {"copysign",
       lift<Floats>([](Real x, Real y) { return std::copysign(x, y); })},
      {"bitwise_and", liftBits(std::bit_and())},
      {"bitwise_or", liftBits(std::bit_or())},
      {"bitwise_xor", liftBits(std::bit_xor())},
      {"shift_left", defineShift(true)},
      {"shift_right", defineShift(false)},
      {"complex", lift<Floats>([](Real x, Real y) { return Number(x, y); })}};
  Element element = x->type.element;
  if (name == "complex")
    element = element == f32 ? c32 : c64;
  return emitElementwise(name, {x, y}, "", element, formulas.at(name));
}

Value compare(const std::string &predicate, Value x, Value y) {
  static const std::map<std::string, Formula> formulas = {
      {"eq", lift<Inexact>(std::equal_to())},
      {"ne", lift<Inexact>(std::not_equal_to())},
      {"lt", lift<Floats>(std::less())},
      {"le", lift<Floats>(std::less_equal())},
      {"gt", lift<Floats>(std::greater())},
      {"ge", lift<Floats>(std::greater_equal())}};
  return emitElementwise("compare", {x, y},
                         concat("predicate = \"", predicate, '"'), i1,
                         formulas.at(predicate));
}

Value select(Value condition, Value x, Value y) {
  return emitElementwise(
      "select", {condition, x, y}, "", x->type.element,
      [](Element, const Number *at) { return at[0] != 0.L ? at[1] : at[2]; });
}

Value loss(const std::string &name, const Values &operands) {
  auto formula = [&](Element, const Number *at) -> Number {
    Real a = at[0].real(), b = at[1].real(), c = at[2].real();
    if (name == "rank_loss")
      return std::log1p(std::exp(b - c)) - a * (b - c);
    if (name == "log_loss")
      return -b * std::log(a + 1e-4L) - (1 - b) * std::log(1 - a + 1e-4L);
    return std::max(0.L, 1 - a * (2 * b - 1));
  };
  return emitElementwise(name, operands, "", operands[0]->type.element,
                         formula);
}

Value constant(Value like, Element element, Real value) {
  Array result(Type{element, like->type.shape});
  for (Cell &cell : result.cells)
    cell.value = value;
  Value made =
      like.program->emit("constant", {}, concat("value = ", value), result);
  like.program->ops.back().shapeOf = like.id;
  return made;
}

Value literal(Program &program, const Array &array) {
  Tensor tensor = array.toTensor();
  std::string text;
  if (array.type.element == i1) {
    // MLIR packs the bits of i1, so a vector of them is written as a list.
    for (const Cell &cell : array.cells)
      text += concat(text.empty() ? "" : ", ", cell.value.real());
    text = "[" + text + "]";
  } else {
    std::string_view bytes(static_cast<const char *>(tensor.data()),
                           tensor.count() *
                               skerryElementBytes(array.type.element));
    for (unsigned char byte : bytes)
      text += concat(std::hex, byte / 16, byte % 16);
    text = "\"0x" + text + "\"";
  }
  Value made = program.emit("literal", {}, "dense<" + text + ">", array);
  program.arrays[made.id].type.dynamic = 0;
  return made;
}

Values applyGradOp(Value y, Value dout) {
  Program &program = *y.program;
  Op op = program.getDefinition(y.id);
  Values forward;
  for (size_t id : op.operands)
    forward.push_back({&program, id});

  Values operands = forward, inputs;
  if (isAnyOf(op.name, {"tanh", "expm1", "sqrt", "relu", "relu6"}))
    operands = {y};
  else if (op.name == "transpose")
    operands = {};
  else if (op.name == "reshape")
    op.attributes = {};
  else if (!isAnyOf(op.name,
                    {"sin",        "tan",      "asin",      "atan",
                     "sinh",       "asinh",    "atanh",     "log1p",
                     "square",     "abs",      "pow",       "leaky_relu",
                     "erf",        "cast",     "slice",     "broadcast",
                     "reduce_sum", "l1_norm",  "rank_loss", "log_loss",
                     "hinge_loss", "index_put"}))
    return {};
  // These take a gradient only in the layout that they would give.
  if (op.name == "transpose" && y->type.layout.isSparse())
    dout = maskAs(dout, y);
  else if (dout->type.layout.isSparse() &&
           (op.name.ends_with("_loss") ||
            isAnyOf(op.name, {"transpose", "index_put"})))
    dout = toDense(dout);

  inputs = {forward[0]};
  auto place = operands.end();
  if (op.name == "rank_loss")
    inputs = {forward[1], forward[2]};
  if (op.name == "index_put") {
    inputs = {forward[0], forward[1]};
    place = operands.begin() + 2;
    op.attributes += ", last_write_only = true";
  }
  operands.insert(place, dout);
  Values gradients = {program.emit(op.name + "_grad", operands, op.attributes,
                                   forgetValues(*inputs[0]))};
  if (inputs.size() > 1)
    gradients.push_back(program.addResult(forgetValues(*inputs[1])));
  return gradients;
}

} // namespace skerry::testing
