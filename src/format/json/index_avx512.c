/* Only GCC can change the instruction set from within a file. Under another compiler, and on other
 * processors, this is one more copy of the baseline. */
#if defined(__x86_64__) && !defined(__clang__)
#pragma GCC target("avx512bw,avx512vbmi,avx512vbmi2,pclmul,bmi,bmi2,popcnt,prefer-vector-width=512")
#endif

#include "format/json/index_pass.h"

void json_index_avx512(JsonIndex *index, Str text, JsonExtent extent) {
    index_pass(index, text, extent);
}
