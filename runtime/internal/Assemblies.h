// The maps of coordinates that are assembled again and again, as a mesh's are.
#pragma once

#include "skerry/runtime/internal/Pattern.h"

namespace skerry::runtime {

/// The map that assembles `given`, which the context may have kept.
Ref<SkerryMap> findAssembly(SkerryContext &context, const SkerryIndices &given,
                            int64_t format, int64_t index);

} // namespace skerry::runtime
