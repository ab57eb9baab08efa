/* Threads claim indices from a shared counter. The caller works too, and waits only for claimed indices, so a helper
 * that wakes late costs nothing. */
#include <glib.h>
#include <stdatomic.h>
#include <tidings/numerics.h>

typedef struct {
  TdLoopBody body;
  void *user;
  size_t count;
  atomic_size_t claimed, finished;
  atomic_uint workers, owners;
  GMutex lock;
  GCond done;
} Loop;

static _Thread_local bool inside_loop;

/* The pool's lock already orders a loop's set-up before its helpers. This says so where ThreadSanitizer can see it. */
static atomic_uint loops_published;

static void release(Loop *loop) {
  if (atomic_fetch_sub(&loop->owners, 1) > 1)
    return;
  g_mutex_clear(&loop->lock);
  g_cond_clear(&loop->done);
  g_free(loop);
}

static void work(Loop *loop, unsigned worker) {
  inside_loop = true;
  for (size_t index; (index = atomic_fetch_add(&loop->claimed, 1)) < loop->count;) {
    loop->body(index, worker, loop->user);
    if (atomic_fetch_add(&loop->finished, 1) + 1 == loop->count) {
      g_mutex_lock(&loop->lock);
      g_cond_signal(&loop->done);
      g_mutex_unlock(&loop->lock);
    }
  }
  inside_loop = false;
}

static void help(void *task, G_GNUC_UNUSED void *user) {
  Loop *loop = task;
  (void)atomic_load(&loops_published);
  work(loop, atomic_fetch_add(&loop->workers, 1));
  release(loop);
}

/* Its threads start when they are needed, and end when they have been idle for a while. */
static void *make_pool(G_GNUC_UNUSED void *user) {
  return g_thread_pool_new(help, NULL, -1, FALSE, NULL);
}

void td_parallel_for(unsigned threads, size_t count, TdLoopBody body, void *user) {
  threads = MIN(threads, count);
  if (threads < 2 || inside_loop) {
    for (size_t index = 0; index < count; index++)
      body(index, 0, user);
    return;
  }
  static GOnce pool = G_ONCE_INIT;
  Loop *loop = g_new(Loop, 1);
  *loop = (Loop){.body = body, .user = user, .count = count, .workers = 1, .owners = threads};
  g_mutex_init(&loop->lock);
  g_cond_init(&loop->done);
  atomic_fetch_add(&loops_published, 1);
  for (unsigned helper = 1; helper < threads; helper++)
    g_thread_pool_push(g_once(&pool, make_pool, NULL), loop, NULL);
  work(loop, 0);
  g_mutex_lock(&loop->lock);
  while (atomic_load(&loop->finished) < count)
    g_cond_wait(&loop->done, &loop->lock);
  g_mutex_unlock(&loop->lock);
  release(loop);
}
