#pragma once

#include "mlir/IR/Dialect.h"

#include "skerry/ir/Dialect.h.inc"
