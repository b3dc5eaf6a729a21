/* Skerry's runtime: tensors, patterns, memory and threads, in plain C.
 *
 * The ABI only grows. No function exits, aborts or throws. */
#ifndef SKERRY_RUNTIME_RUNTIME_H
#define SKERRY_RUNTIME_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SKERRY_API __attribute__((visibility("default")))

/* Rises whenever this header gains something. */
#define SKERRY_RUNTIME_VERSION 1
#define SKERRY_MAX_RANK 9

typedef enum SkerryElement {
  SKERRY_I1, /* one byte, 0 or 1 */
  SKERRY_I8,
  SKERRY_UI8,
  SKERRY_I16,
  SKERRY_I32,
  SKERRY_I64,
  SKERRY_F16,
  SKERRY_BF16,
  SKERRY_F32,
  SKERRY_F64,
  SKERRY_COMPLEX_F32,
  SKERRY_COMPLEX_F64
} SkerryElement;

typedef enum SkerryFormat { SKERRY_DENSE, SKERRY_CSR, SKERRY_COO } SkerryFormat;

#define SKERRY_DYNAMIC (-1)

/* A tensor type. Every field is 64 bits wide, so it has no padding. */
typedef struct SkerryType {
  int64_t element;   /* SkerryElement */
  int64_t format;    /* SkerryFormat */
  int64_t index;     /* SKERRY_I32 or SKERRY_I64; 0 when dense */
  int64_t denseDims; /* the trailing dense axes of hybrid COO */
  int64_t rank;
  int64_t shape[SKERRY_MAX_RANK]; /* extents, or SKERRY_DYNAMIC */
} SkerryType;

typedef struct SkerryError SkerryError;
typedef struct SkerryContext SkerryContext;
typedef struct SkerryPattern SkerryPattern;
typedef struct SkerryTensor SkerryTensor;

/* A compiled function. It returns null and one new tensor per result, or an
 * error and no tensors. A null context means the default one. */
typedef SkerryError *(*SkerryEntryPoint)(SkerryContext *context,
                                         SkerryTensor *const *arguments,
                                         SkerryTensor **results);

/* ---- For generated code only ----------------------------------------------
 *
 * A frame is one call. It holds a reference to every pointer that a function
 * below returns, until skerryFrameRelease or the frame's end, so a failing
 * call leaks nothing. A function that fails records why in the frame and
 * returns null; `where` is the op's source location, which starts the message.
 * Empty arrays are not null. Arrays of a pattern or map have the index type of
 * the pattern they were derived from. */

typedef struct SkerryFrame SkerryFrame;
/* How the entries of a source become those of a derived pattern. */
typedef struct SkerryMap SkerryMap;

/* Null when out of memory; skerryFrameEnd accepts that. */
SKERRY_API SkerryFrame *skerryFrameBegin(SkerryContext *context);
/* Hands the results over if nothing failed; otherwise returns the error. */
SKERRY_API SkerryError *skerryFrameEnd(SkerryFrame *frame,
                                       SkerryTensor **results);
/* Records a failure. Each `{}` in `message` stands for the next value. */
SKERRY_API void skerryFrameFail(SkerryFrame *frame, const char *where,
                                const char *message, const int64_t *values);
/* Drops one of the frame's references. */
SKERRY_API void skerryFrameRelease(SkerryFrame *frame, const void *held);

/* Checks an argument against its type and fills `shape`. Returns its values,
 * which the caller keeps alive: the frame does not hold them. */
SKERRY_API const void *skerryFrameArgument(SkerryFrame *frame,
                                           SkerryTensor *const *arguments,
                                           int64_t position,
                                           const SkerryType *type,
                                           int64_t *shape);
/* A checked sparse argument's pattern, which the frame does not hold either. */
SKERRY_API SkerryPattern *skerryArgumentPattern(SkerryTensor *const *arguments,
                                                int64_t position);
/* Appends a result over values from skerryFrameAllocate. `pattern` is null
 * for a dense one. Returns null on failure. */
SKERRY_API const void *skerryFrameResult(SkerryFrame *frame,
                                         const SkerryType *type,
                                         const int64_t *shape,
                                         SkerryPattern *pattern, void *values);

/* Uninitialized memory for the product of `extents` elements. */
SKERRY_API void *skerryFrameAllocate(SkerryFrame *frame, const char *where,
                                     int64_t elementBytes, int64_t rank,
                                     const int64_t *extents);

typedef void (*SkerryChunkBody)(void *captures, int64_t chunk, void *scratch);
/* Runs each chunk once; a single chunk runs on the calling thread. Bodies that
 * run at the same time get scratch of their own. Returns null on failure. */
SKERRY_API const void *skerryFrameParallelFor(SkerryFrame *frame,
                                              const char *where, int64_t chunks,
                                              int64_t scratchBytes,
                                              SkerryChunkBody body,
                                              void *captures);
SKERRY_API int64_t skerryFrameThreads(SkerryFrame *frame);
/* The first segment of `chunk`, when `count` segments are cut into `chunks`
 * of about equal entries plus segments. Chunk `chunks` starts at `count`. */
SKERRY_API int64_t skerrySplitSegments(const void *offsets, int64_t indexBytes,
                                       int64_t count, int64_t chunk,
                                       int64_t chunks);

/* A pattern spans a tensor's sparse axes only. Either format answers every
 * query; what it does not store is derived once and cached on it. */
SKERRY_API int64_t skerryPatternNnz(const SkerryPattern *pattern);
/* Each entry's coordinate along `axis`. */
SKERRY_API const void *skerryFrameCoordinates(SkerryFrame *frame,
                                              const char *where,
                                              SkerryPattern *pattern,
                                              int64_t axis);
/* Where the entries of each cell of the first `axes` axes start, and nnz last.
 * `longest` gets the most entries in one cell. */
SKERRY_API const void *skerryFrameOffsets(SkerryFrame *frame, const char *where,
                                          SkerryPattern *pattern, int64_t axes,
                                          int64_t *longest);

/* The same entries in the same order, under another shape of as many cells,
 * format or index type. Fails if a coordinate or nnz overflows that type. */
SKERRY_API SkerryPattern *skerryFrameReshape(SkerryFrame *frame,
                                             const char *where,
                                             SkerryPattern *pattern,
                                             int64_t format, int64_t index,
                                             int64_t rank,
                                             const int64_t *shape);
/* Each entry becomes a full block over `rank` more axes. The result is COO
 * with `i64` indices. */
SKERRY_API SkerryPattern *skerryFrameExpand(SkerryFrame *frame,
                                            const char *where,
                                            SkerryPattern *pattern,
                                            int64_t rank, const int64_t *block);
/* The union or intersection of two patterns of one shape, format and index
 * type; `left` itself if they are equal. */
SKERRY_API SkerryPattern *skerryFrameMerge(SkerryFrame *frame,
                                           const char *where,
                                           SkerryPattern *left,
                                           SkerryPattern *right,
                                           int64_t intersect);
/* The cells of a dense array of bytes that are not 0. */
SKERRY_API SkerryPattern *skerryFrameNonzeros(SkerryFrame *frame,
                                              const char *where,
                                              const uint8_t *mask,
                                              int64_t format, int64_t index,
                                              int64_t rank,
                                              const int64_t *shape);
/* For each entry of `to`, its position in `from` or -1, in `from`'s index
 * type. The two have one shape. If they hold the same entries, `same` gets 1
 * and the array is empty. */
SKERRY_API const void *skerryFrameAlign(SkerryFrame *frame, const char *where,
                                        SkerryPattern *from, SkerryPattern *to,
                                        int64_t *same);

/* Result axis i is the source's axis perm[i]. */
SKERRY_API SkerryMap *skerryFramePermute(SkerryFrame *frame, const char *where,
                                         SkerryPattern *pattern, int64_t format,
                                         const int64_t *perm);
/* The window of `shape` at `starts`, which lies inside the source. */
SKERRY_API SkerryMap *skerryFrameWindow(SkerryFrame *frame, const char *where,
                                        SkerryPattern *pattern,
                                        const int64_t *starts,
                                        const int64_t *shape);
/* The cells of the first `axes` axes that hold an entry, as COO. With 0 axes,
 * the result has the shape [1]. Entries keep their order, so this map needs no
 * sources. */
SKERRY_API SkerryMap *skerryFramePrefix(SkerryFrame *frame, const char *where,
                                        SkerryPattern *pattern, int64_t axes);
/* Checks, sorts and merges `coordinates[rank, count]`. The map's arrays have
 * the type `index`. */
SKERRY_API SkerryMap *skerryFrameAssemble(SkerryFrame *frame, const char *where,
                                          const int64_t *coordinates,
                                          int64_t count, int64_t format,
                                          int64_t index, int64_t rank,
                                          const int64_t *shape);

SKERRY_API SkerryPattern *skerryFrameMapPattern(SkerryFrame *frame,
                                                const char *where,
                                                SkerryMap *map);
/* The source entries in the result's order; repeats keep their order. */
SKERRY_API const void *skerryFrameMapSources(SkerryFrame *frame,
                                             const char *where, SkerryMap *map);
/* For each source entry, the result entry that it went to, or -1. */
SKERRY_API const void *skerryFrameMapTargets(SkerryFrame *frame,
                                             const char *where, SkerryMap *map);
/* For a prefix or assembly: where each result entry's sources start, and
 * their count last. `longest` gets the most sources of one entry. */
SKERRY_API const void *skerryFrameMapOffsets(SkerryFrame *frame,
                                             const char *where, SkerryMap *map,
                                             int64_t *longest);

#ifdef __cplusplus
}
#endif

#endif /* SKERRY_RUNTIME_RUNTIME_H */
