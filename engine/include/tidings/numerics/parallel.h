/* A parallel loop. */
#pragma once

#include <tidings/plugin/descriptor.h>

/* `worker` is below the loop's thread count, and no two calls have the same one at once: use it to pick scratch
 * memory. Results must depend on `index` alone. */
typedef void (*TdLoopBody)(size_t index, unsigned worker, void *user);

/* Calls `body` for each index below `count` on at most `threads` threads, this one included, and waits for them all.
 * A loop inside a parallel one runs on its caller's thread. Waking a thread takes some 20 µs, so pass 1 for less work.
 */
TD_API void td_parallel_for(unsigned threads, size_t count, TdLoopBody body, void *user);
