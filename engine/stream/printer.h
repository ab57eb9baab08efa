/* A stream's reports as lines of JSON or CSV. */
#pragma once

#include <tidings/dataset.h>
#include <tidings/stream.h>

typedef struct {
  const TdLayout *layout; /* Resolved. */
  TdWriter *writer;
  bool wrote_header;
} TdPrinter;

void td_printer_write_json(const TdPrinter *printer, const TdReport *report);

/* The row, then its posteriors, its predictions and the evidence. A report's note is the row's own text.
 * The header comes with the first row, whose posteriors tell their shapes. A refused row is left out. */
void td_printer_write_csv(TdPrinter *printer, const TdReport *report);
