/* Only GCC can change the instruction set from within a file. Under another compiler, and on other
 * processors, this is one more copy of the baseline. */
#if defined(__x86_64__) && !defined(__clang__)
#pragma GCC target("avx512bw,avx512dq,avx512vbmi2,pclmul,bmi,bmi2,popcnt,prefer-vector-width=512")
#endif

#include "format/csv/kernels.h"
#include "format/csv/numbers_pass.h"
#include "format/csv/scan_pass.h"

const CsvKernels csv_kernels_avx512 = {scan_records, read_numbers};
