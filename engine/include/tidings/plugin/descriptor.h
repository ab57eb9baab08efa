/* What every plugin shares: the exported symbol, size-tagged descriptors, shapes and faults. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TD_API __attribute__((visibility("default")))
#define TD_ABI_VERSION 1

typedef struct TdHost TdHost;

typedef enum {
  TD_KIND_NODE,
  TD_KIND_FAMILY,
  TD_KIND_SURROGATE,
  TD_KIND_ACQUISITION,
  TD_KIND_OBJECTIVE,
  TD_KIND_RENDERER,
  TD_KIND_COUNT
} TdKind;

/* The first member of every descriptor. `size` is the size of the whole descriptor as the plugin was compiled: the
 * host reads members past it as zero, so descriptors can grow. Descriptors are static, and outlive the host. */
typedef struct {
  size_t size;
  TdKind kind;
  const char *name;
  const char *summary;
} TdDescriptor;

typedef struct {
  uint32_t abi_version;
  const TdDescriptor *const *descriptors; /* Ends with NULL. */
} TdPlugin;

/* Exports descriptors: TD_PLUGIN(&first.descriptor, &second.descriptor); */
#define TD_PLUGIN(...)                                                                                                 \
  TD_API const TdPlugin tidings_plugin = {TD_ABI_VERSION, (const TdDescriptor *const[]){__VA_ARGS__, NULL}}

#define TD_MOST_RANK 4

/* A scalar has rank 0. Arrays are stored with the last index running fastest. */
typedef struct {
  size_t rank;
  size_t sizes[TD_MOST_RANK];
} TdShape;

static inline size_t td_shape_count(const TdShape *shape) {
  size_t count = 1;
  for (size_t axis = 0; axis < shape->rank; axis++)
    count *= shape->sizes[axis];
  return count;
}

/* Why a callback failed. The host adds the place. A callback that works on a block also sets `lane`. */
typedef struct {
  size_t lane;
  char message[480];
} TdFault;

/* Writes the message and returns false, for `return td_fault(fault, ...)`. */
TD_API bool td_fault(TdFault *fault, const char *format, ...) __attribute__((format(printf, 2, 3)));
