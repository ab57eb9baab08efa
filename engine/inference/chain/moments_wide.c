/* The fast form for larger states: rows of one strip of 1 to 3 vectors, or of any number of strips of 4 to 6. */
#include "inference/chain/moments_backward.h"
#include "inference/chain/moments_forward.h"

#define ONE_STRIP(vectors) ((Shape){moments->size, (size_t)(vectors)*WIDTH, vectors})
#define STRIPS(vectors) ((Shape){moments->size, moments->kernels.stride, vectors})

#define VECTORS(size) (((size) + WIDTH - 1) / WIDTH)
#define FIXED(size) ((Shape){size, (size_t)VECTORS(size) * WIDTH, VECTORS(size)})

DEFINE_KERNELS(size6, FIXED(6))
DEFINE_KERNELS(size8, FIXED(8))
DEFINE_KERNELS(1, ONE_STRIP(1))
DEFINE_KERNELS(2, ONE_STRIP(2))
DEFINE_KERNELS(3, ONE_STRIP(3))
DEFINE_KERNELS(4, STRIPS(4))
DEFINE_KERNELS(5, STRIPS(5))
DEFINE_KERNELS(6, STRIPS(6))

TdMomentKernels TD_TARGETED(td_wide_moments)(size_t size) {
  static const TdMomentKernels all[MOST_VECTORS] = {KERNELS(1), KERNELS(2), KERNELS(3),
                                                    KERNELS(4), KERNELS(5), KERNELS(6)};
  size_t needed = (size + WIDTH - 1) / WIDTH;
  size_t strips = (needed + MOST_VECTORS - 1) / MOST_VECTORS;
  size_t vectors = (needed + strips - 1) / strips;
  static const TdMomentKernels fixed[] = {KERNELS(size6), KERNELS(size8)};
  TdMomentKernels kernels = size <= 8 && size % 2 == 0 ? fixed[size / 2 - 3] : all[vectors - 1];
  kernels.stride = strips * vectors * WIDTH;
  return kernels;
}
