/* Errors. Every call that can fail returns false or NULL and sets a GError in the domain TD_ERROR. */
#pragma once

#include <glib.h>
#include <tidings/plugin/descriptor.h>

#define TD_ERROR (td_error_quark())

typedef enum {
  TD_ERROR_USAGE,   /* The call or the command line is wrong. */
  TD_ERROR_LOCATED, /* A fault in a file. The message starts `FILE:LINE[:COLUMN]: error: `. */
  TD_ERROR_FAILED,  /* Anything else. */
} TdErrorCode;

TD_API GQuark td_error_quark(void);

/* Sets `error` and returns false, for `return td_fail(error, ...)`. */
TD_API bool td_fail(GError **error, TdErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
