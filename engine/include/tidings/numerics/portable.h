/* Arithmetic whose bits are the same on every processor and with every compiler.
 *
 * Include this first, to stop the compiler from fusing products with sums in the rest of the file. */
#pragma once

#ifdef __clang__
#pragma clang fp contract(off)
#else
#pragma GCC optimize("fp-contract=off")
#endif

#include <tidings/plugin/descriptor.h>

/* The C library's own versions pick their code by the processor. */
TD_API double td_portable_exp(double value);
TD_API double td_portable_log(double value);
