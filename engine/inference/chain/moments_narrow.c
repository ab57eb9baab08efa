/* The fast form for states of up to TD_NARROW_CHAIN scalars. */
#define NARROW
#include "inference/chain/moments_backward.h"
#include "inference/chain/moments_forward.h"

DEFINE_KERNELS(1, ((Shape){1, 1, 1}))
DEFINE_KERNELS(2, ((Shape){2, 2, 2}))
DEFINE_KERNELS(3, ((Shape){3, 3, 3}))
DEFINE_KERNELS(4, ((Shape){4, 4, 4}))

TdMomentKernels TD_TARGETED(td_narrow_moments)(size_t size) {
  static const TdMomentKernels all[TD_NARROW_CHAIN] = {KERNELS(1), KERNELS(2), KERNELS(3), KERNELS(4)};
  TdMomentKernels kernels = all[size - 1];
  kernels.stride = size;
  return kernels;
}
