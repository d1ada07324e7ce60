/* utf8_long.h: the check of long text, in which no branch asks where each other script starts. */
#pragma once

#include "base/simd.h"
#include "base/str.h"

/* For text of at least 2 * SIMD_BYTES + 3 bytes. READ_PADDING bytes past its end are readable. */
SIMD_DECLARE(bool, long_text_is_utf8, (Str text));
