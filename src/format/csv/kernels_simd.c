#include "format/csv/kernels.h"
#include "format/csv/numbers_pass.h"
#include "format/csv/scan_pass.h"

const CsvKernels SIMD_NAME(csv_kernels) = {scan_records, read_numbers};
