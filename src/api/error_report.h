/* error_report.h: an error as a person reads it.
 *
 *     bids.sql:3:8: column `prise` does not exist
 *         3 | SELECT prise FROM bids;
 *           |        ^^^^^
 *     hint: did you mean `price`?
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "weir/weir.h"

weir_status public_status(Status status);
/* The result points into `err` and `report`. Secrets in the quoted line are masked. */
weir_error error_report(const Error *err, Buffer *report);
