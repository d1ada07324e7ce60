/* completion.h: what Tab does. */
#pragma once

#include "weir/weir.h"

#include <histedit.h>

/* Extends the word at the cursor as far as it is certain, or else lists what it may become. Returns
 * what libedit is to redraw. */
unsigned char complete_word(EditLine *line, weir_session *session, weir_text earlier_lines,
                            FILE *screen);
