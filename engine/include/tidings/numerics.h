/* Numerical tools that the engine shares with plugins. All are safe from any thread.
 * <tidings/numerics/portable.h> is included apart, as it changes how a file is compiled. */
#pragma once

#include <tidings/numerics/cholesky.h>
#include <tidings/numerics/minimize.h>
#include <tidings/numerics/neighbours.h>
#include <tidings/numerics/normal.h>
#include <tidings/numerics/parallel.h>
#include <tidings/numerics/radial.h>
#include <tidings/numerics/random.h>
#include <tidings/numerics/special.h>
