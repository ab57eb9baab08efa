/* Numerical tools that the engine shares with plugins. All are safe from any thread. */
#pragma once

#include <tidings/numerics/cholesky.h>
#include <tidings/numerics/minimize.h>
#include <tidings/numerics/normal.h>
#include <tidings/numerics/parallel.h>
#include <tidings/numerics/random.h>
