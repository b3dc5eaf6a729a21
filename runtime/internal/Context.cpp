#include "skerry/runtime/internal/Context.h"

#include "skerry/runtime/internal/Allowance.h"
#include "skerry/runtime/internal/Error.h"
#include "skerry/runtime/internal/Types.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

using namespace skerry::runtime;

/// The first of OMP_NUM_THREADS's list is for the outermost loops. A bad value
/// is OpenMP's to report.
static int64_t openMpThreads() {
  const char *text = std::getenv("OMP_NUM_THREADS");
  int64_t threads = text ? std::strtoll(text, nullptr, 10) : 0;
  return threads > 0 ? threads : SKERRY_MAX_THREADS;
}

static int64_t defaultThreads() {
  const char *text = std::getenv("SKERRY_NUM_THREADS");
  if (!text || !*text)
    return std::min(allowedThreads(), openMpThreads());
  int64_t threads = 0;
  const char *end = text + std::strlen(text);
  if (std::from_chars(text, end, threads).ptr != end || threads < 1 ||
      threads > SKERRY_MAX_THREADS)
    refuse("SKERRY_NUM_THREADS must be a number from 1 to ", SKERRY_MAX_THREADS,
           ", but is '", text, "'");
  return threads;
}

static int64_t chooseThreads(int64_t wanted) {
  if (wanted < 0 || wanted > SKERRY_MAX_THREADS)
    refuse("the thread count must be 1 to ", SKERRY_MAX_THREADS,
           ", or 0 for the default, but is ", wanted);
  return wanted ? wanted : defaultThreads();
}

/// A host built against a later header may pass more, if it leaves that zero.
static SkerryContextOptions readOptions(const SkerryContextOptions &given) {
  auto size = static_cast<int64_t>(given.size);
  int64_t known = sizeof given;
  if (size < known || size > 4096)
    refuse("the options' size must be sizeof(SkerryContextOptions), ", known,
           ", but is ", size);
  const char *bytes = reinterpret_cast<const char *>(&given);
  if (std::count(bytes + known, bytes + size, 0) != size - known)
    fail(SKERRY_UNSUPPORTED, "an option needs a runtime later than version ",
         SKERRY_RUNTIME_VERSION);
  if (!given.allocate != !given.deallocate)
    refuse("allocate and deallocate must be given together");
  return given;
}

static Ref<SkerryContext> createContext(SkerryContextOptions options) {
  int64_t allowedBytes = allowedMemoryBytes();
  options.threads = chooseThreads(options.threads);
  if (options.poolBytes == 0)
    options.poolBytes = allowedBytes / 8;
  return make<SkerryContext>(options, allowedBytes);
}

namespace skerry::runtime {

SkerryContext &resolve(SkerryContext *context) {
  // A guarded static would hang a child forked during its initialization.
  static std::atomic<SkerryContext *> defaultContext = nullptr;
  if (context || (context = defaultContext.load(std::memory_order_acquire)))
    return *context;
  Ref<SkerryContext> created = createContext({});
  if (defaultContext.compare_exchange_strong(context, created.get()))
    return *created.take();
  return *context;
}

Buffer::Buffer(SkerryContext &owner, int64_t count, int64_t elementBytes)
    : context(&owner),
      size(countElements({&count, 1}, elementBytes) * elementBytes) {
  // The kernel would grant more, and kill the process once it was touched.
  int64_t inUse = owner.currentBytes.load(std::memory_order_relaxed);
  int64_t room = owner.allowedBytes - inUse;
  if (size > room)
    fail(SKERRY_OUT_OF_MEMORY, "out of memory: cannot allocate ", size,
         " bytes, with ", inUse, " in use of the ", owner.allowedBytes,
         " that the machine or container has");
  if (size > room - owner.pool.pooledBytes())
    owner.pool.drain();

  if (isFromHost())
    region.data = owner.options.allocate(
        owner.options.allocatorState, size,
        std::min<int64_t>(elementBytes & -elementBytes, 64));
  else
    region = owner.pool.allocate(size);
  if (!region.data)
    fail(SKERRY_OUT_OF_MEMORY, "out of memory: cannot allocate ", size,
         " bytes");

  inUse = owner.currentBytes.fetch_add(size, std::memory_order_relaxed) + size;
  int64_t peak = owner.peakBytes.load(std::memory_order_relaxed);
  while (peak < inUse && !owner.peakBytes.compare_exchange_weak(peak, inUse)) {
  }
}

Buffer::~Buffer() {
  context->currentBytes.fetch_sub(size, std::memory_order_relaxed);
  if (isFromHost())
    context->options.deallocate(context->options.allocatorState, region.data,
                                size);
  else
    context->pool.deallocate(region);
}

void *emptyArray() {
  alignas(64) static char nothing[64];
  return nothing;
}

} // namespace skerry::runtime

/// For functions with no way to report that there is no default context.
static SkerryContext *tryResolve(SkerryContext *context) {
  skerryErrorRelease(guard([&] { context = &resolve(context); }));
  return context;
}

int64_t skerryRuntimeVersion() { return SKERRY_RUNTIME_VERSION; }

SkerryError *skerryContextCreate(const SkerryContextOptions *options,
                                 SkerryContext **result) {
  return guard(result, [&] {
    return createContext(options ? readOptions(*options)
                                 : SkerryContextOptions{});
  });
}

void skerryContextRelease(SkerryContext *context) {
  if (!context)
    return;
  context->assemblies = {};
  context->release();
}

int64_t skerryContextThreads(SkerryContext *context) {
  context = tryResolve(context);
  return context ? context->threads.load() : 1;
}

SkerryError *skerryContextSetThreads(SkerryContext *context, int64_t threads) {
  return guard([&] { resolve(context).threads = chooseThreads(threads); });
}

int64_t skerryContextStatistic(SkerryContext *context,
                               SkerryStatistic statistic) {
  context = tryResolve(context);
  if (!context)
    return 0;
  switch (statistic) {
  case SKERRY_CURRENT_BYTES:
    return context->currentBytes;
  case SKERRY_PEAK_BYTES:
    return context->peakBytes;
  case SKERRY_POOLED_BYTES:
    return context->pool.pooledBytes();
  }
  return 0;
}

void skerryContextResetPeak(SkerryContext *context) {
  if ((context = tryResolve(context)))
    context->peakBytes = context->currentBytes.load();
}
