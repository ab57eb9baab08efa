/* Loads the program's shared libraries, and ends. It names a function only so that the linker keeps them. */
#include <tidings/tidings.h>

int main(void) {
  TdHost *(*volatile function)(void) = td_host_new;
  return function == NULL;
}
