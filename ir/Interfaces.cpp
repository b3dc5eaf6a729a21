#include "skerry/ir/Interfaces.h"

#include "skerry/ir/Interfaces.cpp.inc"
