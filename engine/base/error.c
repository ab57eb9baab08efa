#include <tidings/error.h>

G_DEFINE_QUARK(tidings_error, td_error)

bool td_fail(GError **error, TdErrorCode code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_propagate_error(error, g_error_new_valist(TD_ERROR, code, format, arguments));
  va_end(arguments);
  return false;
}

bool td_fault(TdFault *fault, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_vsnprintf(fault->message, sizeof fault->message, format, arguments);
  va_end(arguments);
  return false;
}
