/* Large blocks of memory. */
#pragma once

#include <stddef.h>

/* g_try_malloc for a block that will be written from end to end. It asks for huge pages, as faulting in small ones
 * takes longer than filling them. */
void *td_try_allocate_large(size_t size);
