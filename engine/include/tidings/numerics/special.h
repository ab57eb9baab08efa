/* The gamma function's log and its derivative, for x > 0. Unlike lgamma, they are safe on several threads. */
#pragma once

#include <tidings/plugin/descriptor.h>

TD_API double td_log_gamma(double x);
TD_API double td_digamma(double x);
