/* kernels.h: the decoder's vector code, in one copy for each kind of processor. */
#pragma once

#include "base/simd.h"
#include "format/csv/scan.h"

typedef struct {
    CsvScan *scan;
    /* A first try at a column of numbers, one text for each of its rows. It reads most of those
     * that are a minus, digits and a `point` in 16 bytes or fewer, and clears their bits in
     * `unread`.
     */
    void (*read_numbers)(const Str *texts, char point, const Column *column, uint64_t *unread);
} CsvKernels;

extern const CsvKernels csv_kernels_baseline, csv_kernels_avx2, csv_kernels_avx512;

static inline const CsvKernels *csv_pick_kernels(void) {
#ifdef __x86_64__
    if (simd_has_avx512() && CPU_FEATURE_ACTIVE(AVX512DQ)) return &csv_kernels_avx512;
    if (simd_has_avx2()) return &csv_kernels_avx2;
#endif
    return &csv_kernels_baseline;
}
