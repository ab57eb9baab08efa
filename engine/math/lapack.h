/* The one door to OpenBLAS, which is loaded at its first use and runs on the caller's thread.
 * Matrices are the upper triangles of arrays stored by rows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* False if OpenBLAS is missing, or if the program already runs it on several threads, which would change the bits. */
bool td_lapack_load(void);

/* A to U, where A = UᵀU. False if A is not positive definite. */
bool td_lapack_factor(size_t size, double *values, size_t stride);
/* U to A⁻¹. */
void td_lapack_invert(size_t size, double *values, size_t stride);
