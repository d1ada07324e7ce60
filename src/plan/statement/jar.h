/* jar.h: ADD JAR, which loads nothing: connectors and formats are built in. */
#pragma once

#include "base/report.h"
#include "sql/ast.h"

/* Says whether weir has what the file's name stands for. */
void report_added_jar(const Reporter *reporter, AstName path);
