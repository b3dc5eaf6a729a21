#pragma once

#include "skerry/ir/Index.h"
