#include <tidings/numerics/portable.h>

#include <sleef.h>

double td_portable_exp(double value) {
  return Sleef_cinz_expd1_u10purec(value);
}

double td_portable_log(double value) {
  return Sleef_cinz_logd1_u10purec(value);
}
