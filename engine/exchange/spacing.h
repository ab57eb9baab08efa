/* Continuing a series of times. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Writes `added` times after the greatest of the first `count`, at their usual spacing: whole calendar months if they
 * are `dates` that keep to one day of the month. False if there are not two different times. */
bool td_times_extend(double *times, size_t count, size_t added, bool dates);
