#include "math/lapack.h"

#include <gmodule.h>
#include <sched.h>

/* As Fortran sees them: by columns, so our upper triangle is its lower one. The last argument is the text's length. */
typedef void (*Routine)(const char *triangle, const int *size, double *values, const int *stride, int *status,
                        size_t length);

static struct {
  Routine factor, invert;
  int (*threads)(void);
} openblas;

/* As it loads, OpenBLAS starts a spinning thread for each processor that the loading thread may use. So it is loaded by
 * a thread of its own that may use just one, which leaves the environment and every other thread as they were. */
static void *open_on_one_processor(G_GNUC_UNUSED void *user) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(MAX(sched_getcpu(), 0), &one);
  if (sched_setaffinity(0, sizeof one, &one) != 0)
    return NULL;
  return g_module_open("libopenblas.so.0", G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
}

static void *load(G_GNUC_UNUSED void *user) {
  GModule *module = g_thread_join(g_thread_new("load openblas", open_on_one_processor, NULL));
  bool complete = module && g_module_symbol(module, "dpotrf_", (void **)&openblas.factor) &&
                  g_module_symbol(module, "dpotri_", (void **)&openblas.invert) &&
                  g_module_symbol(module, "openblas_get_num_threads", (void **)&openblas.threads);
  return complete ? module : NULL;
}

bool td_lapack_load(void) {
  static GOnce once = G_ONCE_INIT;
  return g_once(&once, load, NULL) && openblas.threads() == 1;
}

static bool call(Routine routine, size_t size, double *values, size_t stride) {
  int status = 0;
  routine("L", &(int){(int)size}, values, &(int){(int)stride}, &status, 1);
  return status == 0;
}

bool td_lapack_factor(size_t size, double *values, size_t stride) {
  return call(openblas.factor, size, values, stride);
}

void td_lapack_invert(size_t size, double *values, size_t stride) {
  call(openblas.invert, size, values, stride);
}
