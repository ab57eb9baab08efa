#include "base/memory.h"

#include <glib.h>
#include <stdint.h>
#include <sys/mman.h>

#define HUGE_PAGE ((uintptr_t)2 << 20)

void *td_try_allocate_large(size_t size) {
  char *block = g_try_malloc(size);
  size_t skipped = -(uintptr_t)block % HUGE_PAGE;
  if (block && size >= skipped + HUGE_PAGE)
    madvise(block + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return block;
}
